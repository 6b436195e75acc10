; EXPECT: correct unknown
; WHY: With `unnamed_addr`, "two identical functions can be merged".
define internal void @g() unnamed_addr {
  ret void
}
define internal void @h() unnamed_addr {
  ret void
}
define ptr @f() {
  ret ptr @h
}
