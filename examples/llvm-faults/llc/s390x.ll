; LLVM 22's llc miscompiles each function here, or crashes on it. See docs/mismatches.md.
; RUN: llc -O2 -mtriple=s390x-linux-gnu < %s

define half @select_quiets(i1 %which, half %x, half %y) {
  %r = select i1 %which, half %x, half %y
  ret half %r
}

define float @maxnum_taken_for_a_number(float %x, float %y) {
  %larger = call float @llvm.maxnum.f32(float 1.5, float %x)
  %r = call float @llvm.minimumnum.f32(float %y, float %larger)
  ret float %r
}
