; EXPECT: correct allowed unknown unsupported
; WHY: The callee may not read what is written through a `noalias` parameter, even as `errno`.
declare void @g() #0
define void @f(ptr noalias %p) {
  store i32 1, ptr %p, align 4
  call void @g()
  ret void
}
attributes #0 = { nounwind willreturn }
