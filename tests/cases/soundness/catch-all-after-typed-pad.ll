; EXPECT: incorrect unknown unsupported
; WHY: A clause that catches gives a positive selector, also to an exception that has passed another pad by.
@type = external constant ptr
declare void @f()
declare i32 @__gxx_personality_v0(...)
define void @inner() personality ptr @__gxx_personality_v0 {
  invoke void @f() to label %done unwind label %pad
done:
  ret void
pad:
  %caught = landingpad {ptr, i32} catch ptr @type
  ret void
}
define i32 @src() personality ptr @__gxx_personality_v0 {
  invoke void @inner() to label %done unwind label %pad
done:
  ret i32 1
pad:
  %caught = landingpad {ptr, i32} catch ptr null
  %selector = extractvalue {ptr, i32} %caught, 1
  ret i32 %selector
}
define i32 @tgt() personality ptr @__gxx_personality_v0 {
  invoke void @inner() to label %done unwind label %pad
done:
  ret i32 1
pad:
  %caught = landingpad {ptr, i32} catch ptr null
  %selector = extractvalue {ptr, i32} %caught, 1
  ret i32 0
}
