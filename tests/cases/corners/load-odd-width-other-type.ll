; EXPECT: unknown
; WHY: LangRef, load: for a type that is not whole bytes, the result is undefined unless it was written by a store of the same type. With %x = 2 the source returns false and the target an undefined value.
define i1 @src(ptr %p, i8 %x) {
  store i8 %x, ptr %p
  %r = trunc i8 %x to i1
  ret i1 %r
}
define i1 @tgt(ptr %p, i8 %x) {
  store i8 %x, ptr %p
  %r = load i1, ptr %p
  ret i1 %r
}
