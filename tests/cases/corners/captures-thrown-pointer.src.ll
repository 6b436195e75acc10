; EXPECT: incorrect unknown
; WHY: The handler gets the pointer.
declare i32 @pers(...)
define void @f(ptr %p) personality ptr @pers {
  %e = insertvalue {ptr, i32} zeroinitializer, ptr %p, 0
  resume {ptr, i32} %e
}
