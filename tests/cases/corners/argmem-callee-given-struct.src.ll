; EXPECT: correct
; WHY: The callee has no pointer argument, and so no argument memory.
declare void @g({ptr}) memory(argmem: readwrite) nounwind
define i8 @f(ptr noundef %p) {
  %s = insertvalue {ptr} poison, ptr %p, 0
  store i8 1, ptr %p
  call void @g({ptr} %s)
  %v = load i8, ptr %p
  ret i8 %v
}
