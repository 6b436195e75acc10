; A runtime keeps pointers in the payloads of NaNs. Can arithmetic on other values forge one?
; Each source says "never", so its pair is correct just if the target's test never succeeds.

; Any NaN but the preferred one, of either sign, is a box.
define i1 @is_box(double %x) {
  %bits = bitcast double %x to i64
  %magnitude = and i64 %bits, u0x7FFFFFFFFFFFFFFF
  %is_nan = icmp ugt i64 %magnitude, u0x7FF0000000000000
  %has_payload = icmp ne i64 %magnitude, u0x7FF8000000000000
  %r = and i1 %is_nan, %has_payload
  ret i1 %r
}

define i1 @src_payload(double noundef %x, double noundef %y) {
  %x_is_box = call i1 @is_box(double %x)
  %y_is_box = call i1 @is_box(double %y)
  %either = or i1 %x_is_box, %y_is_box
  %neither = xor i1 %either, true
  call void @llvm.assume(i1 %neither)
  ret i1 false
}

define i1 @tgt_payload(double noundef %x, double noundef %y) {
  %product = fmul double %x, %y
  %forged = call i1 @is_box(double %product)
  ret i1 %forged
}

; Another runtime takes every negative NaN for a box.
define i1 @src_sign(double noundef nofpclass(nan) %x, double noundef nofpclass(nan) %y) {
  ret i1 false
}

define i1 @tgt_sign(double noundef %x, double noundef %y) {
  %product = fmul double %x, %y
  %bits = bitcast double %product to i64
  %forged = icmp ugt i64 %bits, u0xFFF0000000000000
  ret i1 %forged
}

declare void @llvm.assume(i1)
