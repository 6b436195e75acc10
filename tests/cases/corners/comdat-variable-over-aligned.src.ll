; EXPECT: unknown
; WHY: The linker may choose another copy of the comdat, which is aligned only as the source declares.
$a = comdat any
@a = global i32 0, comdat, align 4
define i32 @f() {
  %a = load i32, ptr @a, align 4
  ret i32 %a
}
