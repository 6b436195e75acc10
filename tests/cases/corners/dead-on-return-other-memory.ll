; EXPECT: incorrect
; WHY: dead_on_return frees only the memory behind its parameter.
define void @src(ptr noalias writable dereferenceable(4) align 4 dead_on_return %p, ptr %q) {
  %v = load float, ptr %p
  %r = fadd float %v, 0.0
  store float %r, ptr %q
  ret void
}

define void @tgt(ptr noalias writable dereferenceable(4) align 4 dead_on_return %p, ptr %q) {
  %v = load float, ptr %p
  store float %v, ptr %q
  ret void
}
