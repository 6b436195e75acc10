; EXPECT: incorrect unknown
; WHY: LangRef: true only for a manifest compile-time constant. A stack address is none; opt -O2 gives false.

define i1 @src() {
  %p=alloca i8
  %r=call i1 @llvm.is.constant(ptr %p)
  ret i1 %r
}
define i1 @tgt() {
  ret i1 true
}
