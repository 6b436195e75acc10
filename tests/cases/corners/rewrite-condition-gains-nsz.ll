; EXPECT: incorrect
; WHY: With x = 1 and y = -1 the gained `nsz` lets the target choose the other arm.
define float @src(float noundef %x, float noundef %y, float noundef %z, float noundef %w) {
  %a = fadd float %x, %y
  %i = bitcast float %a to i32
  %t = icmp slt i32 %i, 0
  %m = fadd reassoc float %x, %z
  %s = select i1 %t, float %m, float %z
  %r = fadd reassoc float %s, %w
  ret float %r
}

define float @tgt(float noundef %x, float noundef %y, float noundef %z, float noundef %w) {
  %a = fadd nsz float %x, %y
  %i = bitcast float %a to i32
  %t = icmp slt i32 %i, 0
  %q = fadd reassoc float %z, %w
  %m = fadd reassoc float %q, %x
  %r = select i1 %t, float %m, float %q
  ret float %r
}
