declare i32 @pers(...)
define void @f(ptr captures(none) %p) personality ptr @pers {
  %e = insertvalue {ptr, i32} zeroinitializer, ptr %p, 0
  resume {ptr, i32} %e
}
