target triple = "x86_64-unknown-linux-gnu"
declare float @cbrtf(float)
define float @f(float %x) {
  %r = call fast float @cbrtf(float %x)
  ret float %r
}
