@v = global i32 0
declare i32 @ext(ptr)
define i32 @g(ptr %p) {
  %r = call i32 @ext(ptr %p)
  ret i32 %r
}
define i32 @f(ptr %p) memory(argmem: readwrite) {
  %r = call i32 @ext(ptr %p) memory(argmem: readwrite)
  ret i32 %r
}
