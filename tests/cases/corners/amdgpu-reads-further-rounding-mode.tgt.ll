target triple = "amdgcn-amd-amdhsa"
define i1 @f() strictfp {
  %r = call i32 @llvm.get.rounding() strictfp
  %c = icmp ult i32 %r, 5
  ret i1 true
}
