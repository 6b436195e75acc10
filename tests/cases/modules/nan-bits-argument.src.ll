; EXPECT: incorrect
; WHY: The callee returns the bits of the NaN that it is given as an integer, which counts even where those of NaN results do not.
; OPTIONS: --disable-undef-input --nan-bits ignore
define i32 @g(float %x) {
entry:
  br label %spin
spin:
  %i = phi i8 [ 0, %entry ], [ %j, %spin ]
  %j = add i8 %i, 1
  %more = icmp ult i8 %j, 2
  br i1 %more, label %spin, label %done
done:
  %r = bitcast float %x to i32
  ret i32 %r
}
define i32 @f() {
  %r = call i32 @g(float 0x7FF8000000000000)
  ret i32 %r
}
