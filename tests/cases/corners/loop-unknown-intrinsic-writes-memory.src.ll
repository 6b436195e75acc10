; EXPECT: unknown
; WHY: Another thread may write @m across the fence. With %n = 2 the source returns what the second turn loads, and the target what was there before the loop.
@m = global i8 0
declare void @llvm.x86.sse2.mfence()
declare void @u(i8) memory(inaccessiblemem: readwrite)
define i8 @f(i8 noundef %n) {
e:
  %h = load i8, ptr @m
  br label %l
l:
  %i = phi i8 [0, %e], [%j, %l]
  %v = load i8, ptr @m
  call void @llvm.x86.sse2.mfence()
  %j = add i8 %i, 1
  %c = icmp ult i8 %j, %n
  br i1 %c, label %l, label %d
d:
  ret i8 %v
}
