; EXPECT: incorrect
; WHY: The caller returns the bits of the callee's NaN as an integer, which counts even where those of NaN results do not.
; OPTIONS: --disable-undef-input --nan-bits ignore
define float @g() {
entry:
  br label %spin
spin:
  %i = phi i8 [ 0, %entry ], [ %j, %spin ]
  %j = add i8 %i, 1
  %more = icmp ult i8 %j, 2
  br i1 %more, label %spin, label %done
done:
  ret float 0x7FF8000000000000
}
define i32 @f() {
  %x = call float @g()
  %r = bitcast float %x to i32
  ret i32 %r
}
