define float @f(float %x) nounwind {
  ret float %x
}
