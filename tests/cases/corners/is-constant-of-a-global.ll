; EXPECT: incorrect unknown
; WHY: LangRef: false for the address of a global, inlined or not. opt -O2 gives false.
@g=global i32 1
define internal i1 @f(ptr %p){
  %r=call i1 @llvm.is.constant(ptr %p)
  ret i1 %r}
define i1 @src() {
  %r=call i1 @f(ptr @g)
  ret i1 %r
}
define i1 @tgt() {
  ret i1 true
}
