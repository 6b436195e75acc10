; EXPECT: unknown
; WHY: An integer constant other than zero may be associated with memory, and one byte at address -2 does not cross the end of the address space.
define i8 @src() {
  %r = load i8, ptr inttoptr (i64 -2 to ptr)
  ret i8 %r
}
define i8 @tgt() {
  ret i8 7
}
