; EXPECT: incorrect unknown
; WHY: With %x undef the target may give {5, true}, which no uadd.with.overflow(x, 1) gives.

define {i8,i1} @src(i8 %x) {
  %r=call {i8,i1} @llvm.uadd.with.overflow(i8 %x,i8 1)
  ret {i8,i1} %r
}
define {i8,i1} @tgt(i8 %x) {
  %a=add i8 %x,1
  %b=icmp eq i8 %x,-1
  %i=insertvalue {i8,i1} poison,i8 %a,0
  %r=insertvalue {i8,i1} %i,i1 %b,1
  ret {i8,i1} %r
}
