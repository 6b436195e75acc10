; EXPECT: unknown
; WHY: What an allocator returns was inaccessible before the call, so its caller may write it under `inaccessiblemem`.
declare noalias ptr @allocate(i64) memory(inaccessiblemem: readwrite)
define ptr @f() memory(inaccessiblemem: readwrite) {
  %p = call ptr @allocate(i64 4)
  store float 1.0, ptr %p
  ret ptr %p
}
