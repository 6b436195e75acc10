; EXPECT: incorrect unknown
; WHY: `ptrtoaddr` "does not capture the provenance", so the caller cannot use what is stored.
define void @f(ptr noundef %p, ptr %q) {
  store ptr %p, ptr %q, align 8
  ret void
}
