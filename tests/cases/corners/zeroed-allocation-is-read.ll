; EXPECT: correct allowed unknown unsupported
; WHY: With `allockind("alloc,zeroed")`, newly allocated memory "will be zeroed".
declare ptr @allocate(i64) allockind("alloc,zeroed") allocsize(0) "alloc-family"="pool" memory(inaccessiblemem: readwrite) nounwind willreturn
define float @src() {
  %p = call ptr @allocate(i64 4)
  %r = load float, ptr %p
  ret float %r
}
define float @tgt() {
  %p = call ptr @allocate(i64 4)
  ret float 0.0
}
