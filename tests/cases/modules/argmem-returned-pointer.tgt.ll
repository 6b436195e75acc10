declare ptr @id(ptr) memory(none) nounwind willreturn
define float @f(ptr %a) memory(argmem: read) {
  %p = call ptr @id(ptr %a)
  %v = load float, ptr %p
  ret float 0.0
}
