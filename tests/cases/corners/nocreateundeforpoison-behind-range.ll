; EXPECT: incorrect unknown unsupported
; WHY: LangRef: under nocreateundeforpoison a poison result "prior to application of return attributes" is UB. The source returns poison only by the attribute; the target is UB.

define range(i8 0, 10) i8 @src(i8 noundef %x) nocreateundeforpoison {
  ret i8 %x
}
define range(i8 0, 10) i8 @tgt(i8 noundef %x) nocreateundeforpoison {
  %c = icmp ult i8 %x, 10
  %r = select i1 %c, i8 %x, i8 poison
  ret i8 %r
}
