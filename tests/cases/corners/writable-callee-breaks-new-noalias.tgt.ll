define void @f(ptr readonly %p0, ptr noalias %p1, float %p2, i32 %p3) mustprogress {
entry:
  %v2 = call float @callee(ptr %p1, float 1.000000e+00)
  %v3 = fdiv nnan float %v2, 0.000000e+00
  %v4 = getelementptr inbounds i8, ptr @e, i64 8
  %v5 = load i32, ptr %v4, align 4, !noundef !4
  ret void
}
define internal float @callee(ptr noalias writable align 4 dereferenceable(16) %p0, float noundef %p1) noinline "no-builtins" {
entry:
  %v1 = fsub nnan float %p1, %p1
  %v2 = getelementptr inbounds i8, ptr @flexible, i64 8
  %v3 = load float, ptr %v2, align 4
  %v4 = fadd nnan float %v3, 2.000000e+00
  ret float %v4
}
@e = external global [4 x i32], align 4
!4 = !{}
@flexible = external global { i32, [0 x i32] }, align 4
