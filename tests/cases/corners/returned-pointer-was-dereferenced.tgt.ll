define noundef ptr @f(ptr returned writeonly captures(ret: address, provenance) initializes((0, 4)) %p0, float %p1, i32 %p2) local_unnamed_addr mustprogress nofree norecurse nosync nounwind willreturn memory(write, inaccessiblemem: none, target_mem0: none, target_mem1: none) {
entry:
  store i32 16843009, ptr %p0, align 1
  store i32 0, ptr getelementptr inbounds nuw (i8, ptr @g, i64 4), align 4
  ret ptr %p0
}
@g = global [4 x i32] zeroinitializer, align 16
