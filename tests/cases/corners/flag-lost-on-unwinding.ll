; EXPECT: incorrect unknown
; WHY: if the callee unwinds, the sides have raised different exceptions
define float @src(ptr noundef %p,float noundef %a) strictfp {
e:
  %r = call float @llvm.experimental.constrained.fdiv.f32(float %a, float 0.0, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  call void @may_throw(ptr %p) strictfp
  ret float %r
}
define float @tgt(ptr noundef %p,float noundef %a) strictfp {
e:
  call void @may_throw(ptr %p) strictfp
  %r = call float @llvm.experimental.constrained.fdiv.f32(float %a, float 0.0, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  ret float %r
}
declare void @may_throw(ptr) memory(readwrite, inaccessiblemem: none)
