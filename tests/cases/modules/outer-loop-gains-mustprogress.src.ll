; EXPECT: incorrect unknown unsupported
; WHY: The outer loop never ends and has no effect, which `llvm.loop.mustprogress` makes undefined.
; OPTIONS: --disable-undef-input --timeout 1
declare i32 @v(i32) memory(none) nounwind willreturn
define void @f(i32 noundef %k) {
e:
  br label %a
a:
  %t = phi i32 [ 0, %e ], [ %u, %ab ]
  %d = icmp ult i32 %t, %k
  br i1 %d, label %ab, label %m
ab:
  %u = add i32 %t, 1
  br label %a
m:
  br label %o
o:
  %z = select i1 true, i32 %k, i32 0
  br label %l
l:
  %i = phi i32 [ 0, %o ], [ %n, %b ]
  %c = icmp ult i32 %i, %z
  br i1 %c, label %b, label %o
b:
  %n = add i32 %i, 1
  br label %l
}
