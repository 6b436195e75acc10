declare void @g(ptr swifterror)
declare void @h()
define ptr @f() {
  %a = alloca swifterror ptr
  store ptr null, ptr %a
  call void @g(ptr swifterror %a)
  store ptr null, ptr %a
  call void @h()
  %v = load ptr, ptr %a
  ret ptr null
}
