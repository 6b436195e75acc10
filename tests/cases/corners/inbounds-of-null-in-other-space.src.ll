; EXPECT: incorrect
; WHY: No object need lie at null, and a negative offset wraps.
define ptr addrspace(1) @f(i64 %n) {
  %q = getelementptr i8, ptr addrspace(1) null, i64 %n
  ret ptr addrspace(1) %q
}
