@v = global ptr null
declare ptr @id(ptr captures(ret: address, provenance)) memory(none) nounwind willreturn
define void @f(ptr captures(none) %p) {
  %q = call ptr @id(ptr %p)
  store ptr %q, ptr @v
  ret void
}
