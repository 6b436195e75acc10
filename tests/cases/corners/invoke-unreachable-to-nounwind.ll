; EXPECT: correct
; WHY: simplifycfg does this. The source is undefined wherever @g unwinds.
declare void @g()
declare i32 @__gxx_personality_v0(...)
define void @src() personality ptr @__gxx_personality_v0 {
  invoke void @g() to label %a unwind label %b
a:
  ret void
b:
  %e = landingpad { ptr, i32 } cleanup
  unreachable
}
define void @tgt() personality ptr @__gxx_personality_v0 {
  call void @g() nounwind
  ret void
}
