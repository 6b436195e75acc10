define i8 @f(i1 %c) {
  br i1 %c, label %a, label %b, !amdgpu.uniform !0
a:
  ret i8 0
b:
  ret i8 1
}
!0 = !{}
