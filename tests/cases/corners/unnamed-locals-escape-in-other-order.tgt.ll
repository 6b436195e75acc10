declare void @g(ptr)
define void @f(ptr %p) {
  %1 = alloca i32, align 4
  %2 = alloca i32, align 4
  %q = getelementptr i8, ptr %p, i64 8
  store ptr %2, ptr %q, align 8
  store ptr %1, ptr %p, align 8
  call void @g(ptr %p)
  ret void
}
