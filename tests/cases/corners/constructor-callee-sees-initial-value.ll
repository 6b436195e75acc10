; EXPECT: correct allowed unknown unsupported
; WHY: Only the first constructor calls it, so it runs on the initial values of the globals.
@a = global float 1.0
@b = global float 0.0
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 0, ptr @init, ptr null }]
define internal void @init() {
  call void @src()
  ret void
}

define internal void @src() {
  %v = load float, ptr @a
  store float %v, ptr @b
  ret void
}

define internal void @tgt() {
  store float 1.0, ptr @b
  ret void
}
