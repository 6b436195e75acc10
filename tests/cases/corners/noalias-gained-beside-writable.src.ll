; EXPECT: incorrect unknown
; WHY: `writable` stores on entry, so a load through an equal `%q` breaks `noalias`.
define i32 @f(ptr writable dereferenceable(4) %p, ptr %q) {
  %v = load i32, ptr %q
  ret i32 %v
}
