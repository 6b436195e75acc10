; EXPECT: incorrect
; WHY: With the underflow trap enabled, the callee's unused product traps, so it may not be deleted.
; OPTIONS: --disable-undef-input
declare i32 @feenableexcept(i32)
define void @g() strictfp {
entry:
  br label %spin
spin:
  %i = phi i8 [ 0, %entry ], [ %j, %spin ]
  %j = add i8 %i, 1
  %more = icmp ult i8 %j, 2
  br i1 %more, label %spin, label %done
done:
  %q = call float @llvm.experimental.constrained.fmul.f32(float 0x36A0000000000000, float 1.0, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  ret void
}
define void @f() strictfp {
  %e = call i32 @feenableexcept(i32 16) strictfp
  call void @g() strictfp
  ret void
}
