define float @f(ptr noundef %p0, float noundef %p1, i32 %p2) "no-builtins" {
entry:
  call void @llvm.memcpy.p0.p0.i64(ptr %p0, ptr %p0, i64 4, i1 false) memory(write)
  br label %done2

done2:
  ret float %p1
}
