declare void @k()
declare i32 @__gxx_personality_v0(...)
define void @f() personality ptr @__gxx_personality_v0 {
n:
  call void @k()
  invoke void @k()
          to label %m unwind label %l2
m:
  ret void
l2:
  %y = landingpad { ptr, i32 }
          cleanup
  call void @k()
  resume { ptr, i32 } %y
}
