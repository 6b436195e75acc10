; Each function here is made wrong by LLVM 22's `opt -passes=slp-vectorizer`. See docs/llvm-faults.md.

target triple = "x86_64-unknown-linux-gnu"

define void @copied_lane_gains_nnan(ptr noalias %from, ptr noalias %to) {
  %from.1 = getelementptr double, ptr %from, i64 1
  %to.1 = getelementptr double, ptr %to, i64 1
  %first = load double, ptr %from
  %second = load double, ptr %from.1
  %product = fmul nnan double %first, 3.0
  store double %product, ptr %to
  store double %second, ptr %to.1
  ret void
}
