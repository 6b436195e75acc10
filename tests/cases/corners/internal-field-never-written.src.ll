; EXPECT: correct unknown
; WHY: Nothing in the module writes the second field, so it keeps its initial value.
@s = internal global { i32, i32 } zeroinitializer

define i32 @f(i32 %x) {
  store i32 %x, ptr @s
  %v = load i32, ptr getelementptr inbounds (i8, ptr @s, i64 4)
  ret i32 %v
}
