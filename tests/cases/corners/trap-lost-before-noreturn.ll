; EXPECT: incorrect unknown
; WHY: the source unmasks divide-by-zero and traps; the target runs on into @stop
define void @src(float noundef %a) strictfp {
e:
  %z = call i32 @feenableexcept(i32 4) strictfp
  %r = call float @llvm.experimental.constrained.fdiv.f32(float %a, float 0.0, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  call void @stop() strictfp
  unreachable
}
define void @tgt(float noundef %a) strictfp {
e:
  %z = call i32 @feenableexcept(i32 4) strictfp
  call void @stop() strictfp
  unreachable
}
declare i32 @feenableexcept(i32)
declare void @stop() noreturn nounwind memory(readwrite, inaccessiblemem: none)
