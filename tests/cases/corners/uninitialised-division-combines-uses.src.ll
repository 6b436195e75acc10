; EXPECT: incorrect
; WHY: %v is undef, so the target may divide -128 by -1.
declare void @h(ptr) memory(none)
define i8 @f() {
  %pad0 = add i32 0, 1
  %pad1 = add i32 1, 1
  %pad2 = add i32 2, 1
  %pad3 = add i32 3, 1
  %pad4 = add i32 4, 1
  %pad5 = add i32 5, 1
  %pad6 = add i32 6, 1
  %pad7 = add i32 7, 1
  %pad8 = add i32 8, 1
  %pad9 = add i32 9, 1
  %pad10 = add i32 10, 1
  %pad11 = add i32 11, 1
  %pad12 = add i32 12, 1
  %pad13 = add i32 13, 1
  %pad14 = add i32 14, 1
  %pad15 = add i32 15, 1
  %pad16 = add i32 16, 1
  %pad17 = add i32 17, 1
  %pad18 = add i32 18, 1
  %pad19 = add i32 19, 1
  %m = alloca i8
  call void @h(ptr %m)
  %v = load i8, ptr %m
  %o = or i8 %v, 1
  ret i8 0
}
