; EXPECT: incorrect unknown
; WHY: Where %p is @f the recursion never ends, which `mustprogress` makes undefined.
define void @f(ptr noundef %p)  {
  call void %p(ptr %p)
  ret void }
