; EXPECT: correct allowed unknown unsupported
; WHY: C, bzero: it does write, although an unknown callee need not.
target triple = "x86_64-unknown-linux-gnu"
@a = global float 0.0
declare void @bzero(ptr, i64)

define float @src() {
  store float 1.0, ptr @a
  call void @bzero(ptr @a, i64 4)
  %v = load float, ptr @a
  ret float %v
}

define float @tgt() {
  store float 1.0, ptr @a
  call void @bzero(ptr @a, i64 4)
  ret float 0.0
}
