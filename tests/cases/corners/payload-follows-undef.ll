; EXPECT: incorrect unknown
; WHY: The NaN of one `fadd` is the same at each use, while each use of a value that is computed from undef may differ.
; WITNESS: %u = undef, and %x and %y are quiet NaNs with different payloads.
define float @src(i8 %u, float noundef %x, float noundef %y) {
  %s = fadd float %x, %y
  %a = call float @llvm.fabs.f32(float %s)
  %n = fcmp uno float %x, %x
  %m = fcmp uno float %y, %y
  %both = and i1 %n, %m
  %k = select i1 %both, float %a, float 0.0
  %c = trunc i8 %u to i1
  %r = select i1 %c, float %k, float %k
  ret float %r
}
define float @tgt(i8 %u, float noundef %x, float noundef %y) {
  %c = trunc i8 %u to i1
  %ax = call float @llvm.fabs.f32(float %x)
  %ay = call float @llvm.fabs.f32(float %y)
  %s = select i1 %c, float %ax, float %ay
  %n = fcmp uno float %x, %x
  %m = fcmp uno float %y, %y
  %both = and i1 %n, %m
  %r = select i1 %both, float %s, float 0.0
  ret float %r
}
