declare ptr @id(ptr readnone) memory(none) nounwind willreturn
declare void @w(ptr)
define void @f(ptr readonly %p) {
  %q = call ptr @id(ptr %p)
  call void @w(ptr %q)
  ret void
}
