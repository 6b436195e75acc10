; EXPECT: incorrect
; WHY: A printed zero shows its sign.
@s = constant [3 x i8] c"%f\00"
declare i32 @printf(ptr, ...)

define void @src(double noundef %x) {
  %r = fadd double %x, 0.0
  %n = call i32 (ptr, ...) @printf(ptr @s, double %r)
  ret void
}

define void @tgt(double noundef %x) {
  %n = call i32 (ptr, ...) @printf(ptr @s, double %x)
  ret void
}
