define void @g(ptr writable dereferenceable(1) %p) {
  ret void
}
define void @f() {
  %a = alloca i8
  call void @g(ptr %a)
  call void @llvm.lifetime.start.p0(ptr %a)
  ret void
}
