@s = internal global i32 0

define double @f(i1 %b) {
  %old = load i32, ptr @s
  %new = select i1 %b, i32 1, i32 2
  store i32 %new, ptr @s
  %r = sitofp i32 %old to double
  ret double 1.0
}
