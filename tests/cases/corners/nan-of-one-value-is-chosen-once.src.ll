; EXPECT: unknown
; WHY: Where an argument is one value, so is the NaN that is computed from it, at every use.
define i32 @f(float %x) {
  %b = bitcast float %x to i32
  %d = icmp ne i32 %b, %b
  %r = select i1 %d, i32 poison, i32 0
  ret i32 %r
}
