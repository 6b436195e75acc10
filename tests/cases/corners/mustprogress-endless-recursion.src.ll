; EXPECT: unknown
; WHY: the source recurses for ever, which is defined. The target gains `mustprogress`, so the same run is undefined.
define void @f() {
  call void @f()
  ret void
}
