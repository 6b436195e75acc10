; EXPECT: incorrect unknown unsupported
; WHY: The loop writes through a copy of the parameter that has become `readonly`, which it loads from a local.
; OPTIONS: --disable-undef-input --timeout 1
define i32 @f(i32 %n, i64 %k, ptr  %q) {
e:
  %s = alloca {ptr, [4 x i32]}
  store ptr %q, ptr %s
  %w = getelementptr inbounds {ptr, [4 x i32]}, ptr %s, i64 0, i32 1, i64 %k
  br label %h
h:
  %i = phi i32 [0, %e], [%j, %h]
  store i32 0, ptr %w
  %p = load ptr, ptr %s
  store i32 1, ptr %p
  %j = add i32 %i, 1
  %c = icmp slt i32 %j, %n
  br i1 %c, label %h, label %x
x:
  ret i32 0
}
