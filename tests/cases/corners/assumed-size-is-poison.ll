; EXPECT: unknown
; WHY: Poison is undefined behaviour as an operand that has any value that is, as the size in this bundle has.
; WITNESS: %n is poison.
define void @src(ptr dereferenceable(8) %p, i64 %n) {
  ret void
}
define void @tgt(ptr dereferenceable(8) %p, i64 %n) {
  %ones = or i64 %n, -1
  %size = and i64 %ones, 4
  call void @llvm.assume(i1 true) ["dereferenceable"(ptr %p, i64 %size)]
  ret void
}
