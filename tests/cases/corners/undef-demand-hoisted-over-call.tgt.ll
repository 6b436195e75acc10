declare void @g(i8 noundef)
declare void @h() 
define void @f(i8 %x) {
  %o = or i8 %x, 1
  %np = udiv i8 1, %o
  %l = call noundef i8 @llvm.ctpop.i8(i8 %x)
  call void @h()
  ret void
}
