@a = global i32 0, align 16 #0
define i32 @f() {
  %a = load i32, ptr @a
  ret i32 %a
}
attributes #0 = { "bss-section"="s" }
