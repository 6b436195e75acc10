define void @f(ptr noundef %p, ptr %q) {
  %a = ptrtoaddr ptr %p to i64
  store i64 %a, ptr %q, align 8
  ret void
}
