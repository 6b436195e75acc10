define void @f(ptr %p) nounwind willreturn {
  call void %p() nounwind willreturn
  ret void
}
