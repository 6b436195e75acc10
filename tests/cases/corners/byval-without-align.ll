; EXPECT: incorrect unknown unsupported
; WHY: LangRef: without align the slot's alignment is target-specific. llc-22 -mattr=+avx puts it at esp+4 and the target loads it with vmovaps.
target triple = "i686-unknown-linux-gnu"
define <8 x float> @src(i32 %x, ptr byval(<8 x float>) %p) {
  %v = load <8 x float>, ptr %p, align 1
  ret <8 x float> %v
}
define <8 x float> @tgt(i32 %x, ptr byval(<8 x float>) %p) {
  %v = load <8 x float>, ptr %p, align 32
  ret <8 x float> %v
}
