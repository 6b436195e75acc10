; May isnan(x) become a comparison of x with itself?

define i1 @src_plain(float %x) {
  %r = call i1 @llvm.is.fpclass.f32(float %x, i32 3)
  ret i1 %r
}

define i1 @tgt_plain(float %x) {
  %r = fcmp uno float %x, %x
  ret i1 %r
}

define i1 @src_compare(float %x) strictfp {
  %r = call i1 @llvm.is.fpclass.f32(float %x, i32 3) strictfp
  ret i1 %r
}

define i1 @tgt_compare(float %x) strictfp {
  %r = call i1 @llvm.experimental.constrained.fcmp.f32(float %x, float %x, metadata !"uno", metadata !"fpexcept.strict") strictfp
  ret i1 %r
}

define i1 @src_bits(float %x) strictfp {
  %r = call i1 @llvm.is.fpclass.f32(float %x, i32 3) strictfp
  ret i1 %r
}

define i1 @tgt_bits(float %x) strictfp {
  %bits = bitcast float %x to i32
  %magnitude = and i32 %bits, u0x7FFFFFFF
  %r = icmp ugt i32 %magnitude, u0x7F800000
  ret i1 %r
}
