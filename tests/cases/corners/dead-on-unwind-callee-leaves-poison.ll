; EXPECT: incorrect unknown unsupported
; WHY: LangRef: when @f unwinds, what it wrote through its dead_on_unwind parameter is poison. The source stores 1 again in the handler, the target does not.
declare i32 @__gxx_personality_v0(...)
declare void @t() memory(inaccessiblemem: readwrite)
define void @f(ptr dead_on_unwind %p) {
  store i32 1, ptr %p
  call void @t()
  ret void
}
define i32 @src(ptr %p) personality ptr @__gxx_personality_v0 {
  invoke void @f(ptr %p) to label %o unwind label %l
  o:
  ret i32 0
  l:
  %e = landingpad {ptr,i32} catch ptr null
  store i32 1, ptr %p
  ret i32 1
}
define i32 @tgt(ptr %p) personality ptr @__gxx_personality_v0 {
  invoke void @f(ptr %p) to label %o unwind label %l
  o:
  ret i32 0
  l:
  %e = landingpad {ptr,i32} catch ptr null
  ret i32 1
}
