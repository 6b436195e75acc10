; Each function here is made wrong by LLVM 22's `opt -passes=jump-threading`. See docs/llvm-faults.md.

define float @undef_arm_becomes_poison(i1 %which, float %x) {
entry:
  br i1 %which, label %then, label %else

then:
  br label %join

else:
  br label %join

join:
  %r = phi float [ %x, %then ], [ undef, %else ]
  ret float %r
}
