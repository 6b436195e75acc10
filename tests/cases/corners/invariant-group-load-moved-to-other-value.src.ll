; EXPECT: unknown
; WHY: Loads with `!invariant.group` through one pointer must give one value, and the target's two need not.
define i32 @f(ptr %p, i32 noundef %x) {
  %a = load i32, ptr %p, !invariant.group !0
  store i32 %x, ptr %p
  %b = load i32, ptr %p
  %r = add i32 %a, %b
  ret i32 %r
}
!0 = !{}
