declare noalias ptr @allocate(i64) memory(inaccessiblemem: readwrite)
define ptr @f() memory(inaccessiblemem: readwrite) {
  %p = call ptr @allocate(i64 4)
  store float 2.0, ptr %p
  ret ptr %p
}
