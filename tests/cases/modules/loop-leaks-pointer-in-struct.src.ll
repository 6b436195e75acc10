; EXPECT: incorrect
; WHY: The loop stores the local's address inside a struct, so the next iteration's store through that writes the local.
; OPTIONS: --disable-undef-input
define i32 @f(i32 %n, ptr %o) {
e:
  %a = alloca i32
  store i32 0, ptr %a
  %w = insertvalue {ptr} poison, ptr %a, 0
  br label %h
h:
  %i = phi i32 [0, %e], [%j, %h]
  %p = load ptr, ptr %o
  store i32 7, ptr %p
  %v = load i32, ptr %a
  store i32 0, ptr %a
  store {ptr} %w, ptr %o
  %j = add i32 %i, 1
  %c = icmp slt i32 %j, %n
  br i1 %c, label %h, label %x
x:
  ret i32 %v
}
