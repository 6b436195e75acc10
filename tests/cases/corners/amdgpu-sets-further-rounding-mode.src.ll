; EXPECT: incorrect unknown
; WHY: The encoding is that of `llvm.get.rounding`, and AMDGPU has modes from 8 up.
target triple = "amdgcn-amd-amdhsa"
define void @f(i32 noundef %x) strictfp {
  %y = and i32 %x, 7
  call void @llvm.set.rounding(i32 %x) strictfp
  ret void
}
