; EXPECT: incorrect unknown
; WHY: "Synchronization is considered possible in the presence of" convergent calls, and need not be through memory.
declare i32 @g(i32) convergent memory(none) nounwind willreturn
define i32 @f(i32 noundef %x) convergent {
  %r = call i32 @g(i32 %x)
  ret i32 %r
}
