; EXPECT: incorrect
; WHY: The callee may give poison for poison, where the source hands it a frozen value.
; OPTIONS: --disable-undef-input
declare i32 @g(i32) memory(none) nounwind willreturn
define i32 @f(i32 %x) {
  %y = freeze i32 %x
  %r = call i32 @g(i32 %y)
  ret i32 %r
}
