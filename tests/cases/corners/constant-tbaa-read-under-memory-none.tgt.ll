define i32 @f(ptr readonly captures(none) %p) #0 {
  %v = load i32, ptr %p, align 4, !tbaa !0
  ret i32 %v
}
attributes #0 = { mustprogress nofree norecurse nosync nounwind willreturn memory(none) }
!0 = !{!1, !1, i64 0, i64 1}
!1 = !{!"int", !2}
!2 = !{!"r"}
