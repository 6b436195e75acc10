declare void @ext()
declare void @clean()
declare i32 @__gxx_personality_v0(...)
define i32 @f() personality ptr @__gxx_personality_v0 {
  invoke void @ext() to label %ok unwind label %l
ok:
  ret i32 2
l:
  %e = landingpad {ptr, i32} cleanup
  ret i32 1
}
