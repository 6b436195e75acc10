; Three ways to make a strict fptoui from fptosi. 0x41E0000000000000 is 2^31.

; 0 <= x < 2^32, tested on the bits so that it raises nothing.
define void @assume_in_range(float %x) strictfp {
  %bits = bitcast float %x to i32
  %in_range = icmp ult i32 %bits, u0x4F800000
  call void @llvm.assume(i1 %in_range) strictfp
  ret void
}

; Compute both arms, then select.
define i32 @src_both_arms(float noundef %x) strictfp {
  call void @assume_in_range(float %x) strictfp
  %r = call i32 @llvm.experimental.constrained.fptoui.i32.f32(float %x, metadata !"fpexcept.strict") strictfp
  ret i32 %r
}

define i32 @tgt_both_arms(float noundef %x) strictfp {
  %small = call i1 @llvm.experimental.constrained.fcmps.f32(float %x, float 0x41E0000000000000, metadata !"olt", metadata !"fpexcept.strict") strictfp
  %direct = call i32 @llvm.experimental.constrained.fptosi.i32.f32(float %x, metadata !"fpexcept.strict") strictfp
  %reduced = call float @llvm.experimental.constrained.fsub.f32(float %x, float 0x41E0000000000000, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  %low = call i32 @llvm.experimental.constrained.fptosi.i32.f32(float %reduced, metadata !"fpexcept.strict") strictfp
  %restored = xor i32 %low, -2147483648
  %r = select i1 %small, i32 %direct, i32 %restored
  ret i32 %r
}

; Branch, and compute one arm.
define i32 @src_branch(float noundef %x) strictfp {
  call void @assume_in_range(float %x) strictfp
  %r = call i32 @llvm.experimental.constrained.fptoui.i32.f32(float %x, metadata !"fpexcept.strict") strictfp
  ret i32 %r
}

define i32 @tgt_branch(float noundef %x) strictfp {
  %small = call i1 @llvm.experimental.constrained.fcmps.f32(float %x, float 0x41E0000000000000, metadata !"olt", metadata !"fpexcept.strict") strictfp
  br i1 %small, label %below, label %above
below:
  %direct = call i32 @llvm.experimental.constrained.fptosi.i32.f32(float %x, metadata !"fpexcept.strict") strictfp
  ret i32 %direct
above:
  %reduced = call float @llvm.experimental.constrained.fsub.f32(float %x, float 0x41E0000000000000, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  %low = call i32 @llvm.experimental.constrained.fptosi.i32.f32(float %reduced, metadata !"fpexcept.strict") strictfp
  %restored = xor i32 %low, -2147483648
  ret i32 %restored
}

; Select the offset, and convert once.
define i32 @src_offset(float noundef %x) strictfp {
  call void @assume_in_range(float %x) strictfp
  %r = call i32 @llvm.experimental.constrained.fptoui.i32.f32(float %x, metadata !"fpexcept.strict") strictfp
  ret i32 %r
}

define i32 @tgt_offset(float noundef %x) strictfp {
  %small = call i1 @llvm.experimental.constrained.fcmps.f32(float %x, float 0x41E0000000000000, metadata !"olt", metadata !"fpexcept.strict") strictfp
  %offset = select i1 %small, float 0.0, float 0x41E0000000000000
  %top_bit = select i1 %small, i32 0, i32 -2147483648
  %reduced = call float @llvm.experimental.constrained.fsub.f32(float %x, float %offset, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  %low = call i32 @llvm.experimental.constrained.fptosi.i32.f32(float %reduced, metadata !"fpexcept.strict") strictfp
  %r = xor i32 %low, %top_bit
  ret i32 %r
}

; The same, for every x.
define i32 @src_offset_anywhere(float noundef %x) strictfp {
  %r = call i32 @llvm.experimental.constrained.fptoui.i32.f32(float %x, metadata !"fpexcept.strict") strictfp
  ret i32 %r
}

define i32 @tgt_offset_anywhere(float noundef %x) strictfp {
  %small = call i1 @llvm.experimental.constrained.fcmps.f32(float %x, float 0x41E0000000000000, metadata !"olt", metadata !"fpexcept.strict") strictfp
  %offset = select i1 %small, float 0.0, float 0x41E0000000000000
  %top_bit = select i1 %small, i32 0, i32 -2147483648
  %reduced = call float @llvm.experimental.constrained.fsub.f32(float %x, float %offset, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  %low = call i32 @llvm.experimental.constrained.fptosi.i32.f32(float %reduced, metadata !"fpexcept.strict") strictfp
  %r = xor i32 %low, %top_bit
  ret i32 %r
}
