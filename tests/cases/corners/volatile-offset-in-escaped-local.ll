; EXPECT: incorrect unknown unsupported
; WHY: "A volatile load or store may have additional target-specific semantics", so which bytes of an escaped local it reads can be seen.
declare void @watch(ptr)
define void @src() {
  %a = alloca [2 x i32]
  call void @watch(ptr %a)
  store i64 0, ptr %a, align 4
  %p = getelementptr inbounds i32, ptr %a, i64 0
  %v = load volatile i32, ptr %p
  ret void
}
define void @tgt() {
  %a = alloca [2 x i32]
  call void @watch(ptr %a)
  store i64 0, ptr %a, align 4
  %p = getelementptr inbounds i32, ptr %a, i64 1
  %v = load volatile i32, ptr %p
  ret void
}
