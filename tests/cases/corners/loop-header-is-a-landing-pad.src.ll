; EXPECT: incorrect
; WHY: When @t throws twice, the source returns the selector of the second exception, and the target that of the first.
declare void @t()
declare i1 @more() nounwind
declare i32 @__gxx_personality_v0(...)
define i32 @f() personality ptr @__gxx_personality_v0 {
e:
  invoke void @t() to label %ok unwind label %h
h:
  %x = landingpad {ptr, i32} cleanup
  %c = call i1 @more()
  br i1 %c, label %b, label %d
b:
  invoke void @t() to label %ok unwind label %h
d:
  %r = extractvalue {ptr, i32} %x, 1
  ret i32 %r
ok:
  ret i32 0
}
