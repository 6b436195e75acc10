; RUN: opt < %s -passes=instcombine -S | FileCheck %s
; RUN: opt %s -passes=instsimplify -o %t.bc
; RUN: opt -passes=instcombine -S \
; RUN:   %t.bc | FileCheck %s

define float @halve(float noundef %x) {
; CHECK: fmul float %x, 5.000000e-01
  %r = fdiv float %x, 2.0
  ret float %r
}

define float @negate(float noundef %x, float noundef %y) {
; CHECK: fdiv
  %q = fdiv float %x, %y
  %r = fneg ninf float %q
  ret float %r
}
