; EXPECT: incorrect
; WHY: `argmem` is what is "based on pointer arguments", and a struct is none.
define i8 @f({ptr, i64} %s) {
  %p = extractvalue {ptr, i64} %s, 0
  %v = load i8, ptr %p
  ret i8 %v
}
