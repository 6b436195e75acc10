define internal i32 @f({ i32, i32 } %x) {
  %b = extractvalue { i32, i32 } %x, 1
  %r = add i32 1, %b
  ret i32 %r
}

define i32 @g(i32 %x) {
  %z = insertvalue { i32, i32 } { i32 1, i32 1 }, i32 %x, 1
  %r = call i32 @f({ i32, i32 } %z)
  ret i32 %r
}
