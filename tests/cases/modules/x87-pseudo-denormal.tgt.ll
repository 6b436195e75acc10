define x86_fp80 @f() {
  %x = bitcast i80 9223372036854775808 to x86_fp80
  ret x86_fp80 %x
}
