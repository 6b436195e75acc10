; DEFINE: %{type} = half
; DEFINE: %{run} = sed 's/TYPE/%{type}/g' %s | opt -passes=instcombine -S | FileCheck %s
; RUN: %{run}
; REDEFINE: %{type} = double
; RUN: %{run}
; RUN: not opt -disable-output %s

define TYPE @twice_negated(TYPE noundef %x) {
; CHECK: ret {{.*}} %x
  %n = fneg TYPE %x
  %r = fneg TYPE %n
  ret TYPE %r
}
