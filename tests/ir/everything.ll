; Every instruction and most other syntax, for the round trip and as the seed of the mutation test.
source_filename = "everything.c"
target datalayout = "e-m:e-p270:32:32-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"
module asm "nop ; not a comment"

%pair = type { float, %later }
%later = type <{ i8, [2 x double] }>
%list = type { %list*, i32 (%list*)*, [2 x %list]* }
%"odd name" = type opaque
%0 = type { i1 }

$shared = comdat any

@text = private unnamed_addr constant [6 x i8] c"a;}\22\\\00", align 1
@table = internal constant [2 x %pair] [%pair { float 1.5, %later zeroinitializer }, %pair undef], section "data"
@inner = global ptr getelementptr inbounds (i8, ptr @table, i64 4)
@outside = external thread_local(initialexec) addrspace(1) global %"odd name"
@targets = constant [1 x ptr] [ptr blockaddress(@jumps, %there)]
@other = alias void (), ptr @empty

declare i32 @printf(ptr noundef, ...)
declare i32 @personality(...)
declare float @may_throw(float) #0
declare !note !0 void @annotated(i32 addrspace(2)*, %list*)

define linkonce_odr hidden fastcc void @empty() unnamed_addr #1 section "text" comdat($shared) align 16 { ret void }

define noundef nofpclass(nan ninf) float @floats(float nofpclass(sub) %x, double %"y z", <2 x half> %v) #0 {
entry:
  %a = fadd fast float %x, 1.0
  %b = fsub nnan nsz float %a, 0x7FF4000000000000
  %c = fmul reassoc float %b, -0.0, !fpmath !1
  %d = fdiv arcp float %c, 1.0e+10   %e = frem float %d,
      %x ; one instruction on two lines
  %f = fneg ninf float %e
  %g = fcmp nnan ult float %f, 0x36A0000000000000
  %h = fptrunc contract double %"y z" to float
  %i = select nsz i1 %g, float %h, float poison
  %j = fpext float %i to fp128
  %k = fadd fp128 %j, 0xL00000000000000013FFF000000000000
  %l = fptrunc fp128 %k to x86_fp80
  %m = fmul x86_fp80 %l, 0xK3FFF8000000000000001
  %n = fptosi x86_fp80 %m to i64
  %o = uitofp nneg i64 %n to ppc_fp128
  %p = fadd ppc_fp128 %o, 0xM3FF00000000000003C90000000000000
  %q = fadd <2 x half> %v, splat (half 0xH3C00)
  %r = bitcast <2 x half> %q to <2 x bfloat>
  %s = fsub <2 x bfloat> %r, <bfloat 0xR3F80, bfloat undef>
  %t = tail call afn float @llvm.fma.f32(float %i, float noundef %x, float 2.5) nounwind
  %u = call { float, i32 } @llvm.frexp.f32.i32(float %t)
  %w = extractvalue { float, i32 } %u, 0
  %z = call i1 @llvm.is.fpclass.f32(float %w, i32 3)
  call void @llvm.assume(i1 true) [ "cold"(), "noundef"(float %w) ]
  ret float %w
}

define double @strict(double %x) strictfp {
  %y = call double @llvm.experimental.constrained.fadd.f64(double %x, double 0.1, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  %c = call i1 @llvm.experimental.constrained.fcmps.f64(double %x, double %y, metadata !"olt", metadata !"fpexcept.ignore") strictfp
  ret double %y
}

define range(i32 -1, 10) i32 @integers(i32, i32 %named, i8) {
  add nuw nsw i32 %0, %named
  %4 = lshr exact i32 %3, 2
  %9 = or disjoint i32 %4, u0xFF
  icmp samesign sgt i32 %9, -7
  br i1 %10, label %11, label %loop
  trunc nuw i32 %9 to i8
  switch i8 %12, label %loop [
    i8 0, label %done
    i8 -1, label %done
  ]
loop:
  %i = phi i32 [ 0, %2 ], [ 1, %11 ], [ %next, %loop ]
  %next = sdiv i32 %i, ptrtoint (ptr @text to i32)
  %frozen = freeze i32 %next
  %again = icmp ne i32 %frozen, 0
  br i1 %again, label %loop, label %done, !note !{i32 1}
done:
  %result = phi i32 [ %9, %11 ], [ %9, %11 ], [ %i, %loop ]
  ret i32 %result
never:
  %self = mul i32 %self, 3
  unreachable
}

define <3 x float> @vectors(<2 x float> %v, <vscale x 2 x i64> %s, %0 %z) {
  %a = extractelement <2 x float> %v, i64 1
  %b = insertelement <2 x float> poison, float %a, i32 0
  %c = shufflevector <2 x float> %b, <2 x float> %v, <3 x i32> <i32 3, i32 poison, i32 0>
  %d = shufflevector <vscale x 2 x i64> %s, <vscale x 2 x i64> undef, <vscale x 2 x i32> zeroinitializer
  %e = insertvalue %pair zeroinitializer, double 2.0, 1, 1, 0
  %f = getelementptr %pair, ptr null, <2 x i64> <i64 0, i64 1>, i32 1
  %g = call reassoc float @llvm.vector.reduce.fadd.v3f32(float -0.0, <3 x float> %c)
  ret <3 x float> %c
}

define void @memory(ptr byval(%pair) align 8 %p, float* dereferenceable(4) %old, i64 %n, ...) {
  %a = alloca %pair, align 16
  %b = alloca double, i64 %n, addrspace(5)
  %c = getelementptr inbounds nuw %pair, ptr %a, i64 0, i32 1, i32 1, i64 %n
  %d = load volatile float, float* %old, align 4, !noundef !0
  store float %d, ptr %c
  %e = load atomic i32, ptr %p syncscope("agent") acquire, align 4
  store atomic volatile i32 %e, ptr %p release, align 4
  %f = cmpxchg weak volatile ptr %p, i32 0, i32 %e acq_rel monotonic, align 4
  %g = atomicrmw volatile fadd ptr %p, float 1.0 seq_cst
  fence syncscope("singlethread") seq_cst
  %h = va_arg ptr %p, double
  %i = addrspacecast ptr addrspace(5) %b to ptr
  %j = call i32 (ptr, ...) @printf(ptr @text, double %h)
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %a, ptr %p, i64 4, i1 false)
  call void asm sideeffect "nop", "r"(i32 %j)
  notail call coldcc void %p(ptr %i)
  ret void
}

define void @forwards(ptr %p, ...) {
  musttail call void (ptr, ...) %p(ptr %p, ...)
  ret void
}

define void @jumps(ptr %p) {
  callbr void asm "", "!i"() to label %here [label %there]
here:
  indirectbr ptr %p, [label %there]
there:
  ret void
}

define float @throws(float %x) personality ptr @personality {
  %y = invoke float @may_throw(float %x)
          to label %fine unwind label %"not fine"
fine:
  ret float %y
"not fine":
  %pad = landingpad { ptr, i32 } cleanup catch ptr @text filter [0 x ptr] zeroinitializer
  resume { ptr, i32 } %pad
}

define void @funclets() prefix { i32 } { i32 1 } personality ptr @personality {
  invoke void @annotated(ptr addrspace(2) null, ptr null) to label %done unwind label %clean
clean:
  %c = cleanuppad within none []
  cleanupret from %c unwind label %dispatch
dispatch:
  %s = catchswitch within none [label %handler] unwind to caller
handler:
  %h = catchpad within %s [ptr null, i32 64]
  catchret from %h to label %done
done:
  ret void
}

define float @debugged(float %0) !dbg !5 {
  %2 = fmul float %0, %0, !dbg !8
    #dbg_value(float %2, !7, !DIExpression(), !8)
  %3 = fadd float %2, 1.0, !dbg !10
    #dbg_value(!DIArgList(float %3, float %0), !7, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus), !8)
  ret float %3
}

attributes #0 = { nounwind memory(argmem: read) "denormal-fp-math"="preserve-sign,ieee" "bare" }
attributes #1 = { uwtable(sync) alignstack=16 }

!llvm.dbg.cu = !{!3}
!llvm.module.flags = !{!2}
!0 = !{}
!1 = !{float 2.5}
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DICompileUnit(language: DW_LANG_C11, file: !4, emissionKind: FullDebug)
!4 = !DIFile(filename: "caf\C3\A9, (1).c", directory: "/src")
!5 = distinct !DISubprogram(name: "outer", linkageName: "debugged", file: !4, line: 3,
                            type: !6, spFlags: DISPFlagDefinition, unit: !3)
!6 = !DISubroutineType(types: !{null})
!7 = !DILocalVariable(name: "y", scope: !5)
!8 = !DILocation(line: 4, column: 12, scope: !5)
!9 = distinct !DISubprogram(name: "inner", file: !11, line: 20, type: !6, spFlags: DISPFlagDefinition, unit: !3)
!10 = !DILocation(line: 21, column: 5, scope: !12, inlinedAt: !8)
!11 = !DIFile(filename: "inner.h", directory: "/src")
!12 = distinct !DILexicalBlock(scope: !9, file: !11, line: 20)
