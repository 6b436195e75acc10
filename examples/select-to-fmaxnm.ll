; RUN: llc -mtriple=aarch64 < %s
; RUN: llc -mtriple=arm64-apple-macosx < %s
; RUN: llc -mtriple=armv7 < %s

define float @at_least(float %x) {
  %above = fcmp ogt float %x, 0.5
  %r = select i1 %above, float %x, float 0.5
  ret float %r
}
