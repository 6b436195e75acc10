; EXPECT: correct allowed unknown unsupported
; WHY: The callee "does not read through" a `writeonly` argument, and has no other pointer to the local, so the store is dead.
declare void @copy(ptr writeonly captures(none), ptr captures(none)) memory(argmem: readwrite)
define void @src(ptr noundef %q) {
  %a = alloca float
  store float 1.0, ptr %a
  call void @copy(ptr %a, ptr %q)
  ret void
}
define void @tgt(ptr noundef %q) {
  %a = alloca float
  call void @copy(ptr %a, ptr %q)
  ret void
}
