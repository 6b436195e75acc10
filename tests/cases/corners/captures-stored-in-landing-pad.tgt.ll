declare void @g()
declare i32 @__gxx_personality_v0(...)
@G = global ptr null
define void @f(ptr captures(none) %p) personality ptr @__gxx_personality_v0 {
  invoke void @g() to label %a unwind label %b
a:
  ret void
b:
  %e = landingpad {ptr, i32} cleanup
  store ptr %p, ptr @G
  resume {ptr, i32} %e
}
