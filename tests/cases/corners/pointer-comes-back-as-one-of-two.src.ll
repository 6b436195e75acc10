; EXPECT: incorrect unknown
; WHY: Where %p equals %q the source returns 1, and the target what was there before.
define i32 @f(ptr noundef readonly %p, ptr noundef %q, ptr noundef noalias %s) memory(argmem: readwrite) {
  %i = ptrtoint ptr %p to i64
  %j = ptrtoint ptr %q to i64
  %w = inttoptr i64 %j to ptr
  store i32 1, ptr %w
  %v = load i32, ptr %p
  ret i32 %v }
