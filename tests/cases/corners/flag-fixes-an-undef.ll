; EXPECT: incorrect unknown unsupported
; WHY: A flag that is read has one value, and a test of an undef `%x` has not.
target triple = "x86_64-unknown-linux-gnu"
declare i32 @fetestexcept(i32)
declare i32 @feclearexcept(i32)
define i1 @src(float %x) strictfp {
  %k0 = call i32 @feclearexcept(i32 1) strictfp
  %c = call i1 @llvm.experimental.constrained.fcmps.f32(float %x, float 0.0, metadata !"olt", metadata !"fpexcept.strict") strictfp
  %f = call i32 @fetestexcept(i32 1) strictfp
  %k1 = call i32 @feclearexcept(i32 1) strictfp
  %t = icmp ne i32 %f, 0
  ret i1 %t
}
define i1 @tgt(float %x) strictfp {
  %k0 = call i32 @feclearexcept(i32 1) strictfp
  %c = call i1 @llvm.experimental.constrained.fcmps.f32(float %x, float 0.0, metadata !"olt", metadata !"fpexcept.strict") strictfp
  %f = call i32 @fetestexcept(i32 1) strictfp
  %k1 = call i32 @feclearexcept(i32 1) strictfp
  %b = bitcast float %x to i32
  %m = and i32 %b, 2147483647
  %n = icmp ugt i32 %m, 2139095040
  ret i1 %n
}
