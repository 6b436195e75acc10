; EXPECT: incorrect unknown unsupported
; WHY: Under `SemanticInterposition` a loader may replace an alias that is not `dso_local`.
@w = dso_local global i32 0
@a = alias i32, ptr @w
define i32 @f() { %v = load i32, ptr @a
ret i32 %v }
!llvm.module.flags = !{!0}
!0 = !{i32 1, !"SemanticInterposition", i32 1}
