; EXPECT: correct
; WHY: simplifycfg does this. The source is undefined wherever @g unwinds.
declare void @g()
declare i32 @p(...)
define void @src() personality ptr @p {
  invoke void @g() to label %a unwind label %b
a:
  ret void
b:
  %e = landingpad { ptr, i32 } cleanup
  unreachable
}
define void @tgt() personality ptr @p {
  call void @g() nounwind
  ret void
}
