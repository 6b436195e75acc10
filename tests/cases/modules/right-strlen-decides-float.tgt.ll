declare i64 @strlen(ptr) memory(argmem: read) nounwind willreturn
define double @f(ptr %p, ptr %q) {
  %n = load i8, ptr %p
  %z = icmp eq i8 %n, 0
  %m = call i64 @strlen(ptr %q)
  %d = uitofp i64 %m to double
  %r = select i1 %z, double 0.0, double %d
  ret double %r
}
