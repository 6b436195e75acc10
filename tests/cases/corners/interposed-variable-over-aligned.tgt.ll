@a = global i32 0, align 16
define i32 @f() {
  %a = load i32, ptr @a, align 16
  ret i32 %a
}
!llvm.module.flags = !{!0}
!0 = !{i32 1, !"SemanticInterposition", i32 1}
