; EXPECT: correct allowed unknown unsupported
; WHY: LangRef, callback: the broker only passes the argument on, and the callback does not use it.
declare !callback !0 void @broker(ptr, ptr)
define internal void @cb(ptr %unused) {
  ret void
}

define void @src(ptr %p) {
  call void @broker(ptr @cb, ptr %p)
  ret void
}

define void @tgt(ptr %p) {
  call void @broker(ptr @cb, ptr null)
  ret void
}

!0 = !{!1}
!1 = !{i64 0, i64 1, i1 false}
