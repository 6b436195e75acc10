; EXPECT: correct allowed unknown unsupported
; WHY: A function of `allockind("free")` frees the block, so the path that then reads it is undefined.
declare void @release(ptr allocptr captures(none)) allockind("free") "alloc-family"="pool" memory(argmem: readwrite, inaccessiblemem: readwrite) nounwind willreturn
define float @src(ptr noundef %p, i1 noundef %c) {
  call void @release(ptr %p)
  br i1 %c, label %read, label %skip
read:
  %r = load float, ptr %p
  ret float %r
skip:
  ret float 0.0
}
define float @tgt(ptr noundef %p, i1 noundef %c) {
  call void @release(ptr %p)
  ret float 0.0
}
