; EXPECT: incorrect unknown unsupported
; WHY: A `cleanup` clause does not catch, so the pad need not be entered. That another pad has one changes nothing.
; OPTIONS: --disable-undef-input --timeout 1
declare void @g()
declare void @h()
declare i32 @__gxx_personality_v0(...)
define i32 @f() personality ptr @__gxx_personality_v0 {
e:
  invoke void @g() to label %a unwind label %p
a:
  invoke void @h() to label %b unwind label %q
b:
  ret i32 0
p:
  %x = landingpad { ptr, i32 } catch ptr null
  ret i32 1
q:
  %y = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %y
}
