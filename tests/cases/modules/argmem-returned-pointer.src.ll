; EXPECT: incorrect unknown unsupported
; WHY: The callee may return its argument, and then the load is of argument memory and is defined.
; OPTIONS: --disable-undef-input --timeout 1
declare ptr @id(ptr) memory(none) nounwind willreturn
define float @f(ptr %a) memory(argmem: read) {
  %p = call ptr @id(ptr %a)
  %v = load float, ptr %p
  ret float %v
}
