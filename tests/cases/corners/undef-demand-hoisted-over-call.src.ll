; EXPECT: incorrect
; WHY: With %x undef and an @h that never returns, only the target is undefined.
declare void @g(i8 noundef)
declare void @h() 
define void @f(i8 %x) {
  %o = or i8 %x, 1
  %np = udiv i8 1, %o
  call void @h()
  %l = call noundef i8 @llvm.ctpop.i8(i8 %x)
  ret void
}
