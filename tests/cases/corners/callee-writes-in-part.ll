; EXPECT: incorrect unknown unsupported
; WHY: With `memory(argmem: write)` a callee may write argument memory and need not write all of it, so the first element may keep what was stored. "Only writes to the location are observable outside the function call."
declare void @fill(ptr captures(none)) memory(argmem: write) nounwind willreturn
define i8 @src() {
  %a = alloca [2 x i8]
  %b = getelementptr inbounds i8, ptr %a, i64 1
  store i8 1, ptr %a
  store i8 0, ptr %b
  call void @fill(ptr %a)
  %first = load i8, ptr %a
  %second = load i8, ptr %b
  %wrote = icmp ne i8 %second, 0
  %r = select i1 %wrote, i8 %first, i8 0
  ret i8 %r
}
define i8 @tgt() {
  %a = alloca [2 x i8]
  %b = getelementptr inbounds i8, ptr %a, i64 1
  store i8 2, ptr %a
  store i8 0, ptr %b
  call void @fill(ptr %a)
  %first = load i8, ptr %a
  %second = load i8, ptr %b
  %wrote = icmp ne i8 %second, 0
  %r = select i1 %wrote, i8 %first, i8 0
  ret i8 %r
}
