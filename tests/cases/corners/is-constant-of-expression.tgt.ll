@G = global [2 x i32] zeroinitializer
define i1 @f() {
  ret i1 true
}
