define i8 @f({ptr, i64} %s) memory(argmem: read) {
  %p = extractvalue {ptr, i64} %s, 0
  %v = load i8, ptr %p
  ret i8 %v
}
