; One wrong fold, x - x to 0, among code that has nothing to do with it.

define float @src(float %a, float %b, i1 %c) {
  %product = fmul float %a, %b
  %chosen = select i1 %c, float %product, float %a
  %zero = fsub float %chosen, %chosen
  %sum = fadd float %zero, %b
  ret float %sum
}

define float @tgt(float %a, float %b, i1 %c) {
  %product = fmul float %a, %b
  %chosen = select i1 %c, float %product, float %a
  %sum = fadd float 0.0, %b
  ret float %sum
}
