define float @g(float %a, float %b) strictfp memory(none) nounwind {
entry:
  br label %spin
spin:
  %i = phi i8 [ 0, %entry ], [ %j, %spin ]
  %j = add i8 %i, 1
  %more = icmp ult i8 %j, 2
  br i1 %more, label %spin, label %done
done:
  %x = call float @llvm.experimental.constrained.fadd.f32(float %a, float %b, metadata !"round.dynamic", metadata !"fpexcept.ignore") strictfp
  ret float %x
}
define float @f(float %a, float %b) strictfp {
  %r = call float @g(float %a, float %b) strictfp
  call void @llvm.set.rounding(i32 2) strictfp
  ret float %r
}
