; EXPECT: incorrect unknown
; WHY: Unlike the bundle of `llvm.assume`, the attribute lets a load be speculated after the call, which may free the object.
declare void @g(ptr)

define i32 @f(ptr %p) {
  %v = load i32, ptr %p
  call void @g(ptr %p)
  ret i32 %v
}
