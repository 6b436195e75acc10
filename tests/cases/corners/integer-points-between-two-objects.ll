; EXPECT: incorrect unknown
; WHY: An integer can be the end of one object and the start of another, and each `inttoptr` of it may be based on either.
; WITNESS: @b lies just after @a, and %n is the address of @b.
@a = global i8 0
@b = global i8 0
define i1 @src(i64 noundef %n) {
  %p = inttoptr i64 %n to ptr
  %before = getelementptr i8, ptr %p, i64 -1
  %q = inttoptr i64 %n to ptr
  store i8 1, ptr %before
  store i8 1, ptr %q
  store i8 2, ptr @a
  store i8 2, ptr @b
  %x = load i8, ptr %before
  %y = load i8, ptr %q
  %s = add i8 %x, %y
  %r = icmp eq i8 %s, 4
  ret i1 %r
}
define i1 @tgt(i64 noundef %n) {
  %p = inttoptr i64 %n to ptr
  %before = getelementptr i8, ptr %p, i64 -1
  %q = inttoptr i64 %n to ptr
  store i8 1, ptr %before
  store i8 1, ptr %q
  store i8 2, ptr @a
  store i8 2, ptr @b
  ret i1 false
}
