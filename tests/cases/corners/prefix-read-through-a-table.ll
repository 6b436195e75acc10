; EXPECT: incorrect unknown unsupported
; WHY: LangRef: prefix data is read at inbounds index -1. The source returns 123 or 124, the target 12.
define void @a() prefix i32 123 {
  ret void
}
define void @b() prefix i32 124 {
  ret void
}
@t = constant [2 x ptr] [ptr @a, ptr @b]
define i32 @src(i1 noundef %c) {
  %i = zext i1 %c to i64
  %t = getelementptr ptr, ptr @t, i64 %i
  %p = load ptr, ptr %t
  %q = getelementptr inbounds i32, ptr %p, i32 -1
  %v = load i32, ptr %q, align 1
  ret i32 %v
}
define i32 @tgt(i1 noundef %c) {
  ret i32 12
}
