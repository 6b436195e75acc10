; EXPECT: correct
; WHY: The target is what SROA makes of the source: llvm.fake.use does nothing.
define void @src(i8 %x) {
  %a = alloca {i8,i8}
  store i8 %x, ptr %a
  %v = load {i8,i8}, ptr %a
  call void (...) @llvm.fake.use({i8,i8} %v)
  ret void
}
define void @tgt(i8 %x) {
  %v.fca.0.insert = insertvalue { i8, i8 } poison, i8 %x, 0
  %v.fca.1.insert = insertvalue { i8, i8 } %v.fca.0.insert, i8 undef, 1
  call void (...) @llvm.fake.use(i8 %x)
  call void (...) @llvm.fake.use(i8 undef)
  ret void
}
