define i32 @f(ptr noundef readonly %p, ptr noundef %q, ptr noundef noalias %s) memory(argmem: readwrite) {
  %i = ptrtoint ptr %p to i64
  %j = ptrtoint ptr %q to i64
  %w = inttoptr i64 %j to ptr
  %v = load i32, ptr %p
  store i32 1, ptr %w
  ret i32 %v }
