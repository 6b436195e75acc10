; Each function here is made wrong by LLVM 22's `opt -passes=function-attrs`. See docs/llvm-faults.md.

define nofpclass(pnorm) float @noundef_despite_class() {
  ret float 2.0
}
