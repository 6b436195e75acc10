; EXPECT: unknown
; WHY: LangRef, aliases: an unnamed_addr alias is only guaranteed to point to the same content, not to have the address of its aliasee. The source returns @g for sure.
@g = global i8 0
@a = unnamed_addr alias i8, ptr @g
define ptr @src() {
  ret ptr @g
}
define ptr @tgt() {
  ret ptr @a
}
