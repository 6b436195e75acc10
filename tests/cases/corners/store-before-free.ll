; EXPECT: correct allowed unknown unsupported
; WHY: A function of `allockind("free")` "frees the block of memory specified by `allocptr`", so a store to that just before is dead.
declare void @release(ptr allocptr captures(none)) allockind("free") "alloc-family"="pool" memory(argmem: readwrite, inaccessiblemem: readwrite) nounwind willreturn
define void @src(ptr noundef %p) {
  store float 1.0, ptr %p
  call void @release(ptr %p)
  ret void
}
define void @tgt(ptr noundef %p) {
  call void @release(ptr %p)
  ret void
}
