declare void @g() #0
define void @f(ptr noalias %p) {
  call void @g()
  store i32 1, ptr %p, align 4
  ret void
}
attributes #0 = { nounwind willreturn }
