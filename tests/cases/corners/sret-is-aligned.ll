; EXPECT: correct
; WHY: LangRef, sret: "loads and stores to the structure may be assumed by the callee not to trap and to be properly aligned". Without `align`, Value::getPointerAlignment gives the type's ABI alignment, so instcombine and infer-alignment do this.
define void @src(ptr sret(i32) %p) {
  store i32 1, ptr %p, align 1
  ret void
}
define void @tgt(ptr sret(i32) %p) {
  store i32 1, ptr %p, align 4
  ret void
}
