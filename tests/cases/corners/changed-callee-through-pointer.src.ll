; EXPECT: unknown
; WHY: With %c true the source returns 1 and the target 2.
define i8 @g() {
  ret i8 1
}
define i8 @f(i1 noundef %c, ptr noundef %q) {
  %p = select i1 %c, ptr @g, ptr %q
  %r = call i8 %p()
  ret i8 %r
}
