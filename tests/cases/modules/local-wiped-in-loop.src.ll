; EXPECT: incorrect
; WHY: Starting a lifetime anew in each iteration loses what the last call wrote, which the next may read.
; OPTIONS: --disable-undef-input
declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)
declare void @llvm.assume(i1)
declare void @init(ptr)
define i32 @f(i32 %n, ptr %o) {
e:
  %a = alloca i32
  call void @llvm.lifetime.start.p0(ptr %a)
  call void @init(ptr %a)
  br label %h
h:
  %i = phi i32 [0, %e], [%j, %h]
  call void @init(ptr %a)
  %j = add i32 %i, 1
  %c = icmp slt i32 %j, %n
  br i1 %c, label %h, label %x
x:
  ret i32 0
}
