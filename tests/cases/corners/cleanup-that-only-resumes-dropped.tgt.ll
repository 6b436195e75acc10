declare void @k()
declare i32 @pers(...)
define void @f() personality ptr @pers {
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
