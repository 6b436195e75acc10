@t = thread_local global i32 0, align 64
define i32 @f() {
  %v = load i32, ptr @t
  ret i32 %v
}
!llvm.module.flags = !{!0}
!0 = !{i32 1, !"MaxTLSAlign", i32 32}
