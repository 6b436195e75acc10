; EXPECT: incorrect unknown unsupported
; WHY: The callee may return the parameter, which is then stored in a variable.
; OPTIONS: --disable-undef-input --timeout 1
@v = global ptr null
declare ptr @id(ptr captures(ret: address, provenance)) memory(none) nounwind willreturn
define void @f(ptr  %p) {
  %q = call ptr @id(ptr %p)
  store ptr %q, ptr @v
  ret void
}
