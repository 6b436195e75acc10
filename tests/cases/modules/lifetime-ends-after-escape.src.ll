; EXPECT: incorrect
; WHY: The local has escaped, so the second callee may use it, and in the target it is dead by then.
; OPTIONS: --disable-undef-input
declare void @init(ptr)
declare void @use()
define void @f() {
  %a = alloca i32
  call void @llvm.lifetime.start.p0(ptr %a)
  call void @init(ptr %a)
  call void @use()
  call void @llvm.lifetime.end.p0(ptr %a)
  ret void
}
declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)
