; EXPECT: correct
; WHY: LangRef: the result of llvm.masked.load is equivalent to a load and a select on the mask, so a poison lane of the mask gives a poison lane.
define <2 x i8> @src(ptr dereferenceable(2) %p, <2 x i1> %m, <2 x i8> %o) {
  %l = load <2 x i8>, ptr %p, align 1
  %r = select <2 x i1> %m, <2 x i8> %l, <2 x i8> %o
  ret <2 x i8> %r
}
define <2 x i8> @tgt(ptr dereferenceable(2) %p, <2 x i1> %m, <2 x i8> %o) {
  %r = call <2 x i8> @llvm.masked.load.v2i8.p0(ptr align 1 %p, <2 x i1> %m, <2 x i8> %o)
  ret <2 x i8> %r
}
