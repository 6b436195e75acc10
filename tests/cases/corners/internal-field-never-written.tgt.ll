@s = internal global { i32, i32 } zeroinitializer

define i32 @f(i32 %x) {
  store i32 %x, ptr @s
  ret i32 0
}
