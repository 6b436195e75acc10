@w = dso_local global i32 0
@a = alias i32, ptr @w
define i32 @f() { %v = load i32, ptr @w
ret i32 %v }
!llvm.module.flags = !{!0}
!0 = !{i32 1, !"SemanticInterposition", i32 1}
