; EXPECT: incorrect unknown
; WHY: The caller can read the stored pointer after the call exits.
declare void @g()
declare i32 @pers(...)
@G = global ptr null
define void @f(ptr %p) personality ptr @pers {
  invoke void @g() to label %a unwind label %b
a:
  ret void
b:
  %e = landingpad {ptr, i32} cleanup
  store ptr %p, ptr @G
  resume {ptr, i32} %e
}
