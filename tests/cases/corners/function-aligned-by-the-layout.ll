; EXPECT: correct unknown unsupported
; WHY: LangRef: under Fn256 a function pointer is a multiple of 32 bytes.
target datalayout = "Fn256"
declare void @f() align 1
define ptr @src() {
  ret ptr @f
}
define align 32 ptr @tgt() {
  ret ptr @f
}
