; EXPECT: correct allowed unknown unsupported
; WHY: Memory that is written through a `noalias` parameter is not also accessed in another way, so it is not the callee's `errno`.
declare void @fail() memory(errnomem: write) nounwind willreturn
define i32 @src(ptr noalias noundef %p) {
  store i32 1, ptr %p
  call void @fail()
  %r = load i32, ptr %p
  ret i32 %r
}
define i32 @tgt(ptr noalias noundef %p) {
  store i32 1, ptr %p
  call void @fail()
  ret i32 1
}
