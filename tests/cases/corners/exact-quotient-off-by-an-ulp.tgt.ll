define double @f(i8 %x) {
  ret double 0x3FEFFFFFFFFFFFFF
}
