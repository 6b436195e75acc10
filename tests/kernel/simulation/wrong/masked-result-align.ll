; EXPECT: incorrect unknown unsupported
; WHY: p is 8 past a multiple of 64: `align 64` speaks of the loaded pointers, and only the target's load is misaligned
define void @src(ptr %p, ptr noalias %o) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %v = call align 64 <2 x ptr> @llvm.masked.load.v2p0.p0(ptr align 8 %p, <2 x i1> splat (i1 true), <2 x ptr> poison)
  %q = getelementptr inbounds float, ptr %o, i64 %i
  store float 1.0, ptr %q
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, 100
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
define void @tgt(ptr %p, ptr noalias %o) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %v = load <2 x ptr>, ptr %p, align 64
  %q = getelementptr inbounds float, ptr %o, i64 %i
  store float 1.0, ptr %q
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, 100
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
