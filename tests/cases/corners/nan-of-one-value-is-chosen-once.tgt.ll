define i32 @f(float %x) {
  %a = fadd float %x, 1.0
  %b = bitcast float %a to i32
  %r = xor i32 %b, %b
  ret i32 %r
}
