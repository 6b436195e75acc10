define i32 @f(ptr %p, i32 noundef %x) {
  %a = load i32, ptr %p, !invariant.group !0
  store i32 %x, ptr %p
  %b = load i32, ptr %p, !invariant.group !0
  %r = add i32 %a, %b
  ret i32 %r
}
!0 = !{}
