; Complex multiplication tests its products for NaN, and then branches to code that recovers infinities.
; What becomes of that test when a product has nnan?

; May the test be folded away?
define i1 @src_fold(float %a, float %c) {
  %product = fmul nnan float %a, %c
  %is_nan = fcmp uno float %product, %product
  ret i1 %is_nan
}

define i1 @tgt_fold(float %a, float %c) {
  ret i1 false
}

; Is it safe to branch on the test without a freeze?
define i32 @src_branch(float noundef %a, float noundef %c) {
  %product = fmul nnan float %a, %c
  %is_nan = fcmp uno float %product, %product
  %frozen = freeze i1 %is_nan
  br i1 %frozen, label %recover, label %done
recover:
  ret i32 1
done:
  ret i32 0
}

define i32 @tgt_branch(float noundef %a, float noundef %c) {
  %product = fmul nnan float %a, %c
  %is_nan = fcmp uno float %product, %product
  br i1 %is_nan, label %recover, label %done
recover:
  ret i32 1
done:
  ret i32 0
}

; Does the test still find every NaN?
define i1 @src_trust(float %a, float %c) {
  %product = fmul float %a, %c
  %is_nan = fcmp uno float %product, %product
  ret i1 %is_nan
}

define i1 @tgt_trust(float %a, float %c) {
  %product = fmul nnan float %a, %c
  %is_nan = fcmp uno float %product, %product
  ret i1 %is_nan
}
