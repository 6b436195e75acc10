@s = internal global ptr null
@t = internal global ptr null

declare noalias ptr @al()

define void @g() {
  %m = call ptr @al()
  store ptr %m, ptr @s, align 8
  %n = call ptr @al()
  store ptr %n, ptr @t, align 8
  ret void
}

define double @f() {
  %p = load ptr, ptr @s, align 8
  %q = load ptr, ptr @t, align 8
  store double 1.000000e+00, ptr %p, align 8
  store double 2.000000e+00, ptr %q, align 8
  ret double 1.000000e+00
}
