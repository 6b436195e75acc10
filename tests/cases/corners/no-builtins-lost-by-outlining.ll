; EXPECT: incorrect unknown
; WHY: The source calls the program's own tgammaf, and the target lets LLVM take it for the library's.
declare float @tgammaf(float)
define internal float @h(float %x) {
  %r = call float @tgammaf(float %x)
  ret float %r
}
define float @src(float %x) "no-builtins" {
  %r = call float @tgammaf(float %x)
  ret float %r
}
define float @tgt(float %x) "no-builtins" {
  %r = call float @h(float %x)
  ret float %r
}
