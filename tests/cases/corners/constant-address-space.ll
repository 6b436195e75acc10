; EXPECT: correct allowed unknown unsupported
; WHY: AMDGPU: memory in address space 4 does not change.
target triple = "amdgcn-amd-amdhsa"
declare void @g()

define float @src(ptr addrspace(4) %p) {
  %a = load float, ptr addrspace(4) %p
  call void @g()
  %b = load float, ptr addrspace(4) %p
  ret float %b
}

define float @tgt(ptr addrspace(4) %p) {
  %a = load float, ptr addrspace(4) %p
  call void @g()
  ret float %a
}
