target triple = "amdgcn-amd-amdhsa"
define void @f(i32 noundef %x) strictfp {
  %y = and i32 %x, 7
  call void @llvm.set.rounding(i32 %y) strictfp
  ret void
}
