; EXPECT: correct allowed unknown unsupported
; WHY: A cleanup that only resumes does what unwinding through the function would.
declare void @k()
declare i32 @__gxx_personality_v0(...)
define void @f() personality ptr @__gxx_personality_v0 {
  invoke void @k()
          to label %n unwind label %l
n:
  invoke void @k()
          to label %m unwind label %l2
m:
  ret void
l:
  %x = landingpad { ptr, i32 }
          cleanup
  resume { ptr, i32 } %x
l2:
  %y = landingpad { ptr, i32 }
          cleanup
  call void @k()
  resume { ptr, i32 } %y
}
