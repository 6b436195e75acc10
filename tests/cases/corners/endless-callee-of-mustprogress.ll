; EXPECT: correct allowed unknown unsupported
; WHY: LangRef, mustprogress: the source neither returns nor interacts with its environment.
define void @g() {
br label %a
a:
br label %a
}

define void @src() mustprogress {
  call void @g()
  ret void
}

define void @tgt() mustprogress {
  unreachable
}
