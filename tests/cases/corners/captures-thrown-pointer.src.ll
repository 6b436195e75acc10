; EXPECT: incorrect unknown
; WHY: The handler gets the pointer.
declare i32 @__gxx_personality_v0(...)
define void @f(ptr %p) personality ptr @__gxx_personality_v0 {
  %e = insertvalue {ptr, i32} zeroinitializer, ptr %p, 0
  resume {ptr, i32} %e
}
