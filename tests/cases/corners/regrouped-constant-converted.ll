; EXPECT: allowed correct unknown
; WHY: LangRef: a reassoc reduction need not keep the scalar order. 2048 + (1 + 1) is 2050.
; ModuleID = '<stdin>'
  source_filename = "<stdin>"

define i32 @src() {
  %a = call reassoc half @llvm.vector.reduce.fadd.v2f16(half 0xH6800, <2 x half> splat (half 0xH3C00))
  %r = fptosi half %a to i32
  ret i32 %r
}

define i32 @tgt() {
  ret i32 2050
}

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare half @llvm.vector.reduce.fadd.v2f16(half, <2 x half>) #0

attributes #0 = { nocallback nofree nosync nounwind speculatable willreturn memory(none) }
