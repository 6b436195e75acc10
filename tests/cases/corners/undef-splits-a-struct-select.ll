; EXPECT: incorrect unknown
; WHY: With %c undef the source gives one of the two structs; the target may give {1,2}.

define {i8,i8} @src(i1 %c) {
  %v=select i1 %c,{i8,i8} {i8 1,i8 1},{i8,i8} {i8 2,i8 2}
  ret {i8,i8} %v
}
define {i8,i8} @tgt(i1 %c) {
  %a=select i1 %c,i8 1,i8 2
  %b=select i1 %c,i8 1,i8 2
  %i=insertvalue {i8,i8} poison,i8 %a,0
  %v=insertvalue {i8,i8} %i,i8 %b,1
  ret {i8,i8} %v
}
