; EXPECT: correct allowed unknown unsupported
; WHY: `strlen` is 0 exactly where the first byte is.
; OPTIONS: --disable-undef-input --timeout 1
declare i64 @strlen(ptr) memory(argmem: read) nounwind willreturn
define double @f(ptr %p, ptr %q) {
  %n = call i64 @strlen(ptr %p)
  %z = icmp eq i64 %n, 0
  %m = call i64 @strlen(ptr %q)
  %d = uitofp i64 %m to double
  %r = select i1 %z, double 0.0, double %d
  ret double %r
}
