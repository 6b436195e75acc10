; EXPECT: incorrect unknown
; WHY: The sum had no licence in its callee. LLVM's inliner clears such an attribute of the caller.
define float @h(float %x, float %y) {
  %p = fadd float %x, %y
  ret float %p
}
define float @src(float noundef %x, float noundef %y) "unsafe-fp-math"="true" {
  %a = call float @h(float %x, float %y)
  ret float %a
}
define float @tgt(float noundef %x, float noundef %y) "unsafe-fp-math"="true" {
  %a = fadd float %x, %y
  ret float %a
}
