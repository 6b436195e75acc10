; EXPECT: correct
; WHY: A call that is given no pointer has no argument memory, so `memory(argmem: readwrite)` lets it write nothing.
declare float @g(float) nounwind willreturn memory(argmem: readwrite)
define float @f(float %x) {
  %r = call float @g(float %x)
  ret float %x
}
