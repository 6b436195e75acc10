; EXPECT: correct unknown
; WHY: The source dereferences `%p0`, so it is defined only if that is not undef, and the target then returns it.
define ptr @f(ptr %p0, float %p1, i32 %p2) {
entry:
  call void @llvm.memset.p0.i64(ptr %p0, i8 1, i64 4, i1 false)
  %v2 = call i32 @f10.callee1(ptr %p0, float 1.000000e+00)
  br label %loop3

loop3:
  %i5 = phi i32 [ 0, %entry ], [ %v9, %loop3 ]
  %t6 = phi float [ -2.000000e+00, %entry ], [ %v8, %loop3 ]
  %v7 = load i32, ptr %p0, align 4
  %v8 = fadd reassoc nsz float %t6, %p1
  %v9 = add nuw nsw i32 %i5, 1
  %v10 = icmp ult i32 %v9, 2
  br i1 %v10, label %loop3, label %done4

done4:
  ret ptr %p0
}
define i32 @f10.callee1(ptr %p0, float %p1) mustprogress {
entry:
  %v1 = getelementptr i8, ptr @g, i64 4
  call void @llvm.memset.p0.i64(ptr %v1, i8 0, i64 4, i1 false)
  ret i32 1
}
@g = global [4 x i32] zeroinitializer, align 16
