; EXPECT: incorrect unknown
; WHY: The call's `align` gives "the alignment of the stack slot to form", so without it the callee's store may be misaligned.
define void @h(ptr byval([4 x i32]) align 16 %q) {
  store i32 1, ptr %q, align 16
  ret void
}
define void @src(ptr align 16 %p) {
  call void @h(ptr byval([4 x i32]) align 16 %p)
  ret void
}
define void @tgt(ptr align 16 %p) {
  call void @h(ptr byval([4 x i32]) %p)
  ret void
}
