; EXPECT: unknown
; WHY: The loader may bind @a to a definition that is aligned only as the source declares.
@a = global i32 0, align 4
define i32 @f() {
  %a = load i32, ptr @a, align 4
  ret i32 %a
}
!llvm.module.flags = !{!0}
!0 = !{i32 1, !"SemanticInterposition", i32 1}
