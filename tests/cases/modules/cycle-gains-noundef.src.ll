; EXPECT: incorrect unknown unsupported
; WHY: On poison the source recurses for ever and the target is undefined. Neither `noundef` may rest on the other.
define void @f(i8 %x) {
  call void @g(i8 %x)
  ret void
}
define void @g(i8 %x) {
  call void @f(i8 %x)
  ret void
}
