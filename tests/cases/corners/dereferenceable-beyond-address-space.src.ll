; EXPECT: incorrect
; WHY: No object has so many bytes.
target datalayout = "p:32:32"
define void @f(ptr %p) {
  %v = load i8, ptr %p
  ret void
}
