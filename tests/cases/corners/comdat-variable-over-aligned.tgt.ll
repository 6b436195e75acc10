$a = comdat any
@a = global i32 0, comdat, align 16
define i32 @f() {
  %a = load i32, ptr @a, align 16
  ret i32 %a
}
