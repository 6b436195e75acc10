declare void @g()
declare void @h()
declare i32 @pers(...)
define i32 @f() personality ptr @pers {
e:
  invoke void @g() to label %a unwind label %p
a:
  invoke void @h() to label %b unwind label %q
b:
  ret i32 0
p:
  %x = landingpad { ptr, i32 } cleanup
  ret i32 1
q:
  %y = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %y
}
