; EXPECT: incorrect unknown
; WHY: The target's sum has `reassoc`, which in the source only an unrelated sum has.
define float @src(i8 noundef %a, i8 noundef %b, float noundef %x) {
  %unused = fadd reassoc float %x, %x
  %p = zext i8 %a to i32
  %q = zext i8 %b to i32
  %s = add i32 %p, %q
  %r = uitofp i32 %s to float
  ret float %r
}
define float @tgt(i8 noundef %a, i8 noundef %b, float noundef %x) {
  %p = uitofp i8 %a to float
  %q = uitofp i8 %b to float
  %r = fadd reassoc float %p, %q
  ret float %r
}
