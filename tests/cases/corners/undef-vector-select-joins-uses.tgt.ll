define i16 @f(i1 %x) {
  %e = sext i1 %x to i8
  %a = insertelement <2 x i8> poison, i8 %e, i32 0
  %b = insertelement <2 x i8> poison, i8 %e, i32 1
  %s = select <2 x i1> <i1 1, i1 0>, <2 x i8> %a, <2 x i8> %b
  %r = bitcast <2 x i8> %s to i16
  ret i16 %r
}
