; EXPECT: incorrect unknown
; WHY: Under `Fi8`, "the alignment of function pointers is independent of the alignment of functions".
target triple = "thumbv7-unknown-linux-gnueabihf"
declare void @g() align 4
define i32 @f() {
  %a = ptrtoint ptr @g to i32
  %r = and i32 %a, 1
  ret i32 %r
}
