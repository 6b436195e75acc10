; EXPECT: incorrect unknown unsupported
; WHY: The first callee may return its argument, and the second may write through that.
; OPTIONS: --disable-undef-input --timeout 1
declare ptr @id(ptr readnone) memory(none) nounwind willreturn
declare void @w(ptr)
define void @f(ptr  %p) {
  %q = call ptr @id(ptr %p)
  call void @w(ptr %q)
  ret void
}
