; EXPECT: incorrect
; WHY: A copy reads before it writes, so under `memory(write)` it reads poison even from its own destination.
define float @f(ptr noundef %p0, float noundef %p1, i32 %p2) "no-builtins" {
entry:
  call void @llvm.memcpy.p0.p0.i64(ptr %p0, ptr %p0, i64 4, i1 false)
  br label %loop1

loop1:
  %i3 = phi i32 [ 0, %entry ], [ %v7, %loop1 ]
  %t4 = phi i32 [ 0, %entry ], [ %v6, %loop1 ]
  %v5 = fadd fast float %p1, 3.000000e+00
  %v6 = xor i32 %t4, 2
  %v7 = add i32 %i3, 1
  %v8 = icmp slt i32 %v7, 4
  br i1 %v8, label %loop1, label %done2

done2:
  ret float %p1
}
