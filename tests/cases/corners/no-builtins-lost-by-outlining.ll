; EXPECT: incorrect unknown
; WHY: The source calls the program's own j0f, and the target lets LLVM take it for the library's.
declare float @j0f(float)
define internal float @h(float %x) {
  %r = call float @j0f(float %x)
  ret float %r
}
define float @src(float %x) "no-builtins" {
  %r = call float @j0f(float %x)
  ret float %r
}
define float @tgt(float %x) "no-builtins" {
  %r = call float @h(float %x)
  ret float %r
}
