declare void @t()
declare i1 @more() nounwind
declare i32 @__gxx_personality_v0(...)
define i32 @f() personality ptr @__gxx_personality_v0 {
e:
  invoke void @t() to label %ok unwind label %first
first:
  %x = landingpad {ptr, i32} cleanup
  br label %h
h:
  %c = call i1 @more()
  br i1 %c, label %b, label %d
b:
  invoke void @t() to label %ok unwind label %next
next:
  %y = landingpad {ptr, i32} cleanup
  br label %h
d:
  %r = extractvalue {ptr, i32} %x, 1
  ret i32 %r
ok:
  ret i32 0
}
