; EXPECT: incorrect unknown
; WHY: With `MaxTLSAlign`, "optimizers are not allowed to impose a stronger alignment on these variables".
@t = thread_local global i32 0, align 4
define i32 @f() {
  %v = load i32, ptr @t
  ret i32 %v
}
!llvm.module.flags = !{!0}
!0 = !{i32 1, !"MaxTLSAlign", i32 32}
