; EXPECT: correct allowed unknown unsupported
; WHY: C, strchr: the result is null or lies in the string, so it is no other variable.
@s = constant [2 x i8] c"a\00"
@a = global float 0.0
declare ptr @strchr(ptr, i32)

define float @src(i32 %c) {
  %p = call ptr @strchr(ptr @s, i32 %c)
  %e = icmp eq ptr %p, @a
  %r = select i1 %e, float 1.0, float 2.0
  ret float %r
}

define float @tgt(i32 %c) {
  %p = call ptr @strchr(ptr @s, i32 %c)
  ret float 2.0
}
