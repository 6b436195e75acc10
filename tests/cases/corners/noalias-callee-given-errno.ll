; EXPECT: incorrect unknown
; WHY: LangRef: the library writes errno through a pointer not based on the noalias parameter, which also reaches errno, so only the target is undefined.
declare float @sqrtf(float)
declare ptr @__errno_location() memory(none) nounwind willreturn
define i32 @a(ptr  %p, float %x) {
  store i32 0, ptr %p
  %r = call float @sqrtf(float %x)
  %v = load i32, ptr %p
  ret i32 %v
}
define i32 @b(ptr noalias %p, float %x) {
  store i32 0, ptr %p
  %r = call float @sqrtf(float %x)
  %v = load i32, ptr %p
  ret i32 %v
}

define i32 @src(float noundef %x) {
  %e = call ptr @__errno_location()
  %v = call i32 @a(ptr %e, float %x)
  ret i32 %v
}
define i32 @tgt(float noundef %x) {
  %e = call ptr @__errno_location()
  %v = call i32 @b(ptr %e, float %x)
  ret i32 %v
}
