; EXPECT: incorrect
; WHY: LangRef: if the argument refers to a global, llvm.is.constant evaluates to false.
@g = global i32 0, align 4
define i1 @src() {
  %r = call i1 @llvm.is.constant.p0(ptr @g)
  ret i1 %r
}
define i1 @tgt() {
  ret i1 true
}
