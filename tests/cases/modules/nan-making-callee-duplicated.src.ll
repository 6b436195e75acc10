; EXPECT: incorrect
; WHY: Each call chooses its own NaN, so the bits of two calls may differ where those of one cannot.
; OPTIONS: --disable-undef-input
define float @g(float %x) memory(none) nounwind willreturn {
  %r = fdiv float %x, %x
  ret float %r
}
define i32 @f(float noundef %x) {
  %a = call float @g(float %x)
  %b = call float @g(float %x)
  %i = bitcast float %a to i32
  %j = bitcast float %a to i32
  %r = xor i32 %i, %j
  ret i32 %r
}
