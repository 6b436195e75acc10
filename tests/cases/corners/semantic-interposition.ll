; EXPECT: incorrect
; WHY: With the module flag SemanticInterposition, @n is dso_preemptable and "may be replaced by a symbol from outside the linkage unit at runtime", say by one that returns 2. opt does not inline it. The same goes for the initializer of a constant.
define i8 @n() { ret i8 1 }
!llvm.module.flags = !{!0}
!0 = !{i32 1, !"SemanticInterposition", i32 1}
define i8 @src() {
  %r = call i8 @n()
  ret i8 %r
}
define i8 @tgt() {
  ret i8 1
}
