; EXPECT: correct allowed unknown unsupported
; WHY: The callee can only write the local, returns and does not unwind, so the call is dead where the local is not read.
declare void @fill(ptr captures(none)) memory(argmem: write) nounwind willreturn
declare void @tick()
define i32 @src(i1 noundef %c, ptr noundef %p) {
  %a = alloca i32
  store i32 0, ptr %p
  call void @fill(ptr %a)
  br i1 %c, label %use, label %skip
use:
  %r = load i32, ptr %a
  ret i32 %r
skip:
  ret i32 0
}
define i32 @tgt(i1 noundef %c, ptr noundef %p) {
  %a = alloca i32
  store i32 0, ptr %p
  br i1 %c, label %use, label %skip
use:
  call void @fill(ptr %a)
  %r = load i32, ptr %a
  ret i32 %r
skip:
  ret i32 0
}
