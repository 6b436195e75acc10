; EXPECT: correct unknown unsupported
; WHY: LangRef: captures(ret: ...) is "through return value only", and the result never escapes, so @h cannot reach the object. opt-22 -passes=gvn makes this fold.
declare ptr @g(ptr captures(ret: address, provenance))
declare void @h()
define i8 @src() {
  %a = alloca i8
  %u = call ptr @g(ptr %a)
  store i8 1, ptr %a
  call void @h()
  %v = load i8, ptr %a
  ret i8 %v
}
define i8 @tgt() {
  %a = alloca i8
  %u = call ptr @g(ptr %a)
  store i8 1, ptr %a
  call void @h()
  ret i8 1
}
