declare void @g()
declare i32 @pers(...)
@G = global ptr null
define void @f(ptr captures(none) %p) personality ptr @pers {
  invoke void @g() to label %a unwind label %b
a:
  ret void
b:
  %e = landingpad {ptr, i32} cleanup
  store ptr %p, ptr @G
  resume {ptr, i32} %e
}
