; EXPECT: incorrect unknown unsupported
; WHY: LangRef: the implicit write of writable is poisoned on unwind. If @t unwinds, the source returns 7, the target poison.
declare void @t() memory(none)
declare i32 @__gxx_personality_v0(...)
define void @g(ptr dead_on_unwind writable dereferenceable(4) %p) {
  call void @t()
  ret void
}
define i32 @src() personality ptr @__gxx_personality_v0 {
  %p = alloca i32
  store i32 7, ptr %p
  invoke void @g(ptr %p) to label %a unwind label %b
a:
  ret i32 0
b:
  %l = landingpad {ptr,i32} catch ptr null
  ret i32 7
}
define i32 @tgt() personality ptr @__gxx_personality_v0 {
  %p = alloca i32
  store i32 7, ptr %p
  invoke void @g(ptr %p) to label %a unwind label %b
a:
  ret i32 0
b:
  %l = landingpad {ptr,i32} catch ptr null
  %v = load i32, ptr %p
  ret i32 %v
}
