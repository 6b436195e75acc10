; EXPECT: correct allowed unknown unsupported
; WHY: No other thread can access a local that has not escaped.
declare void @g(ptr)
define void @f(i32 %x, i1 noundef %c) {
  %a = alloca i32, align 4
  br i1 %c, label %t, label %e
t:
  store i32 %x, ptr %a, align 4
  br label %e
e:
  call void @g(ptr %a)
  ret void
}
