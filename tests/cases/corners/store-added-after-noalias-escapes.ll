; EXPECT: incorrect unknown unsupported
; WHY: LangRef: @g may hand %p to another thread (its accesses are based on %p, so noalias holds). With %c false only the target stores, and races.
declare void @g(ptr)
define void @src(ptr noalias sret(i8) writable %p, i1 noundef %c) {
  call void @g(ptr %p)
  br i1 %c, label %t, label %e
  t:
  store i8 1, ptr %p
  br label %e
  e:
  ret void
}
define void @tgt(ptr noalias sret(i8) writable %p, i1 noundef %c) {
  call void @g(ptr %p)
  %v = load i8, ptr %p
  %s = select i1 %c, i8 1, i8 %v
  store i8 %s, ptr %p
  ret void
}
