; EXPECT: correct
; WHY: The parameter points to the hidden copy, which is live and writable.
define i32 @f(ptr byval(i32) align 4 %p) {
  %v = load i32, ptr %p
  ret i32 %v
}
