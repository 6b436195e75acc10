; EXPECT: incorrect unknown unsupported
; WHY: The loop writes through a copy of the parameter that has become `readonly`, which it loads from memory.
; OPTIONS: --disable-undef-input --timeout 1
define i32 @f(i32 %n, ptr %o, ptr  %q) {
e:
  store ptr %q, ptr %o
  br label %h
h:
  %i = phi i32 [0, %e], [%j, %h]
  %p = load ptr, ptr %o
  store i32 1, ptr %p
  %j = add i32 %i, 1
  %c = icmp slt i32 %j, %n
  br i1 %c, label %h, label %x
x:
  ret i32 0
}
