; EXPECT: incorrect unknown unsupported
; WHY: Values above 4 may be modes of the target, so they are not undefined.
define i1 @src(i32 noundef %x) strictfp {
  call void @llvm.set.rounding(i32 %x) strictfp
  %r = icmp ult i32 %x, 5
  ret i1 %r
}
define i1 @tgt(i32 noundef %x) strictfp {
  call void @llvm.set.rounding(i32 %x) strictfp
  ret i1 true
}
