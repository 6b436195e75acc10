; EXPECT: incorrect unknown
; WHY: The location "has to contain the same value at all points in the program".
define i8 @f(ptr %p) {
  %v = load i8, ptr %p, !invariant.load !{}
  store i8 %v, ptr %p
  ret i8 %v
}
