; EXPECT: correct allowed unknown unsupported
; WHY: A variable of no size may have the address of another.
@a = global {} zeroinitializer
@b = global i8 0

define i1 @src() {
  %c = icmp eq ptr @a, @b
  ret i1 %c
}

define i1 @tgt() {
  ret i1 true
}
