define void @f(ptr align 8 dereferenceable(32) %p0, ptr writeonly %p1, float noundef %p2, i32 %p3) memory(write, inaccessiblemem: readwrite) {
entry:
  %v1 = fcmp contract oge float %p2, -2.000000e+00
  %v2 = select i1 %v1, ptr @g, ptr %p1
  call void @look(ptr readnone %v2)
  %v3 = and i32 %p3, 3
  %0 = zext nneg i32 %v3 to i64
  %v4 = getelementptr float, ptr %v2, i64 %0
  store float 2.000000e+00, ptr %v4, align 4
  ret void
}
declare void @look(ptr readonly captures(none)) nounwind
@g = global [4 x i32] zeroinitializer, align 16
