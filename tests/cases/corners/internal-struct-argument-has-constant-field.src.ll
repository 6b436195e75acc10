; EXPECT: correct unknown
; WHY: The only call gives the first field the value 1.
define internal i32 @f({ i32, i32 } %x) {
  %a = extractvalue { i32, i32 } %x, 0
  %b = extractvalue { i32, i32 } %x, 1
  %r = add i32 %a, %b
  ret i32 %r
}

define i32 @g(i32 %x) {
  %z = insertvalue { i32, i32 } { i32 1, i32 1 }, i32 %x, 1
  %r = call i32 @f({ i32, i32 } %z)
  ret i32 %r
}
