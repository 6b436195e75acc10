declare i32 @feclearexcept(i32)
declare i32 @fetestexcept(i32)
define i32 @g(float %a) strictfp {
  %c = call i32 @feclearexcept(i32 61) strictfp
  %r = call i32 @fetestexcept(i32 4) strictfp
  ret i32 %r
}
define i32 @f(float noundef %a) {
  %r = call i32 @g(float %a)
  ret i32 %r
}
