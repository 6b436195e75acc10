; EXPECT: incorrect
; WHY: The vectorizer takes llvm.loop.vectorize.enable as leave to regroup a sum, but LangRef makes it only a hint.
define float @src(float noundef %x, float noundef %y) {
  br label %l
l:
  %i = phi i1 [ false, %0 ], [ true, %l ]
  %s = phi float [ %x, %0 ], [ %t, %l ]
  %t = fadd float %s, %y
  br i1 %i, label %e, label %l, !llvm.loop !0
e:
  ret float %t
}

define float @tgt(float noundef %x, float noundef %y) {
  %d = fadd float %y, %y
  %t = fadd float %x, %d
  ret float %t
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.vectorize.enable", i1 true}
