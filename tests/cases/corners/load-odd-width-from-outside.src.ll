; EXPECT: incorrect unknown
; WHY: "The result is undefined if the value was not originally written using a store of the same type."
define i1 @f(ptr %p) {
  %b = load i8, ptr %p
  %r = trunc i8 %b to i1
  ret i1 %r
}
