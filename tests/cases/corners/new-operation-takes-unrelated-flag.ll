; EXPECT: incorrect
; WHY: The new sum has `reassoc`, and replaces only a conversion.
define float @src(float noundef %x, float noundef %y, i32 noundef %n, ptr noundef %p) {
  %q = fadd reassoc float %x, %y
  store float %q, ptr %p
  %a = trunc i32 %n to i8
  %b = sext i8 %a to i32
  %c = add i32 %b, 1
  %r = sitofp i32 %c to float
  ret float %r
}

define float @tgt(float noundef %x, float noundef %y, i32 noundef %n, ptr noundef %p) {
  %q = fadd reassoc float %x, %y
  store float %q, ptr %p
  %a = trunc i32 %n to i8
  %b = sext i8 %a to i32
  %c = sitofp i32 %b to float
  %r = fadd reassoc float %c, 1.0
  ret float %r
}
