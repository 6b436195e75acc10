; EXPECT: incorrect unknown
; WHY: LangRef: an aggregate store fills padding with undef, so no poison is left and the source returns 1.
; ModuleID = '<stdin>'
  source_filename = "<stdin>"

define i32 @src() {
  %a = alloca i32, align 4
  store i32 poison, ptr %a, align 4
  store { i8, i16 } { i8 1, i16 2 }, ptr %a, align 2
  %l = load i32, ptr %a, align 4
  %r = and i32 %l, 255
  ret i32 %r
}

define i32 @tgt() {
  ret i32 7
}
