; EXPECT: incorrect unknown unsupported
; WHY: The callee may load the parameter from the variable and write through it.
; OPTIONS: --disable-undef-input --timeout 1
@v = global ptr null
declare void @w()
define void @f(ptr  %p) {
  store ptr %p, ptr @v
  call void @w()
  ret void
}
