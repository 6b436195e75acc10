target datalayout = "p:32:32"
define void @f(ptr dereferenceable(4294967297) %p) {
  %v = load i8, ptr %p
  ret void
}
