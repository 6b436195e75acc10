; EXPECT: correct allowed unknown unsupported
; WHY: `strcmp` of a string with itself is 0.
; OPTIONS: --disable-undef-input --timeout 1
declare i32 @abs(i32) memory(none) nounwind willreturn
declare i32 @isdigit(i32) memory(read) nounwind willreturn
declare i32 @strcmp(ptr, ptr) memory(argmem: read) nounwind willreturn
define double @f(ptr %p, ptr %q) {
  %n = call i32 @strcmp(ptr %p, ptr %p)
  %m = call i32 @strcmp(ptr %p, ptr %q)
  %k = add i32 %m, %n
  %d = sitofp i32 %k to double
  ret double %d
}
