; EXPECT: incorrect unknown unsupported
; WHY: The first byte of an integer is its lowest in one data layout and its highest in the other.
; OPTIONS: --disable-undef-input --timeout 1
target datalayout = "e"
define i8 @f(i32 %x) {
  %a = alloca i32
  store i32 %x, ptr %a
  %r = load i8, ptr %a
  ret i8 %r
}
