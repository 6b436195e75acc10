; EXPECT: incorrect unknown unsupported
; WHY: The mode has just been changed.
define i32 @src()  {
  %u = call i32 @fesetround(i32 2048)
  %r = call i32 @llvm.get.rounding()
  ret i32 %r
}
define i32 @tgt()  {
  %u = call i32 @fesetround(i32 2048)
  ret i32 1
}
declare i32 @fesetround(i32)
