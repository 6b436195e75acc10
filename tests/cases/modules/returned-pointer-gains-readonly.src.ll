; EXPECT: incorrect
; WHY: The pointer that the callee returns is based on the parameter that has become `readonly`, and is written through.
; OPTIONS: --disable-undef-input
define ptr @g(ptr readnone %p) memory(none) nounwind willreturn {
  %r = getelementptr inbounds i8, ptr %p, i64 4
  ret ptr %r
}
define void @f(ptr  %q) {
  %p = call ptr @g(ptr %q)
  store i32 1, ptr %p
  ret void
}
