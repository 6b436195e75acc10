; EXPECT: unknown
; WHY: This is the example of the section Prefix Data: the source is defined and returns 123.
declare void @pf() prefix i32 123
define i32 @src() {
  %a = getelementptr inbounds i32, ptr @pf, i32 -1
  %r = load i32, ptr %a, align 1
  ret i32 %r
}
define i32 @tgt() {
  ret i32 7
}
