; EXPECT: correct allowed unknown unsupported
; WHY: "no-nans-fp-math" lets code generation take no value for a NaN.
define i1 @src(float %x) "no-nans-fp-math"="true" {
  %r = call i1 @llvm.is.fpclass.f32(float %x, i32 3)
  ret i1 %r
}

define i1 @tgt(float %x) "no-nans-fp-math"="true" {
  ret i1 false
}
