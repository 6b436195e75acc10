define internal void @g() unnamed_addr {
  ret void
}
define ptr @f() {
  ret ptr @g
}
