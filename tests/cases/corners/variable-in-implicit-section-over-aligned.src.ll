; EXPECT: unknown
; WHY: A global that has an assigned section may not be over-aligned.
@a = global i32 0, align 4 #0
define i32 @f() {
  %a = load i32, ptr @a
  ret i32 %a
}
attributes #0 = { "bss-section"="s" }
