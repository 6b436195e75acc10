declare float @g(float) nounwind willreturn memory(argmem: readwrite)
define float @f(float %x) {
  ret float %x
}
