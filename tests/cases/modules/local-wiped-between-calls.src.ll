; EXPECT: incorrect
; WHY: Starting a lifetime anew loses what the first callee wrote, which the second may read.
; OPTIONS: --disable-undef-input
declare void @init(ptr)
declare void @use(ptr)
define void @f() {
  %a = alloca i32
  call void @llvm.lifetime.start.p0(ptr %a)
  call void @init(ptr %a)
  call void @use(ptr %a)
  ret void
}
declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)
