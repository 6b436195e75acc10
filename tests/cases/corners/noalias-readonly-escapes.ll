; EXPECT: correct allowed unknown unsupported
; WHY: `readonly` rules out writes through the parameter, and `noalias` all others, even once it has escaped.
@kept = global ptr null
declare void @run()
define i32 @src(ptr noalias noundef readonly %p) {
  store ptr %p, ptr @kept
  %a = load i32, ptr %p
  call void @run()
  %b = load i32, ptr %p
  ret i32 %b
}
define i32 @tgt(ptr noalias noundef readonly %p) {
  store ptr %p, ptr @kept
  %a = load i32, ptr %p
  call void @run()
  ret i32 %a
}
