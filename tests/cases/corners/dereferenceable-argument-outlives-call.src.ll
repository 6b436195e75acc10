; EXPECT: correct unknown
; WHY: A `dereferenceable` parameter stays so throughout its function, so @g does not free it.
declare void @g(ptr dereferenceable(4))

define void @f(ptr %p) {
  call void @g(ptr %p)
  ret void
}
