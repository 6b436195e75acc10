; EXPECT: incorrect unknown unsupported
; WHY: The loaded pointer is to the local, so the load of the local may not move above the store through it.
; OPTIONS: --disable-undef-input --timeout 1
define i32 @f(i32 %n, i64 %k) {
e:
  %a = alloca i32
  %s = alloca {ptr, [4 x i32]}
  store i32 0, ptr %a
  store ptr %a, ptr %s
  %q = getelementptr inbounds {ptr, [4 x i32]}, ptr %s, i64 0, i32 1, i64 %k
  br label %h
h:
  %i = phi i32 [0, %e], [%j, %h]
  store i32 %i, ptr %q
  %p = load ptr, ptr %s
  store i32 7, ptr %p
  %v = load i32, ptr %a
  %j = add i32 %i, 1
  %c = icmp slt i32 %j, %n
  br i1 %c, label %h, label %x
x:
  ret i32 %v
}
