; EXPECT: incorrect
; WHY: `writable` stores on entry, and a store to a local outside its lifetime is undefined.
define void @g(ptr writable dereferenceable(1) %p) {
  ret void
}
define void @f() {
  %a = alloca i8
  call void @llvm.lifetime.start.p0(ptr %a)
  ret void
}
