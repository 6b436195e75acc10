; EXPECT: correct allowed unknown unsupported
; WHY: LangRef, llvm.global_ctors: the first constructor runs on the initial values of the globals.
@a = global float 1.0
@b = global float 0.0
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 0, ptr @src, ptr null }]

define void @src() {
  %v = load float, ptr @a
  store float %v, ptr @b
  ret void
}

define void @tgt() {
  store float 1.0, ptr @b
  ret void
}
