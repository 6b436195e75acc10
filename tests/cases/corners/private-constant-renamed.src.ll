; EXPECT: correct unknown
; WHY: A private symbol is in no symbol table, and may be renamed.
@a = private constant i8 1
declare void @g(ptr)
define void @f() {
  call void @g(ptr @a)
  ret void
}
