; EXPECT: correct allowed unknown unsupported
; WHY: A `speculatable` function "does not have any effects besides calculating its result", so its call may be hoisted.
declare float @g(float) speculatable
define float @src(float noundef %x, i1 noundef %c) {
  br i1 %c, label %use, label %skip
use:
  %r = call float @g(float %x)
  ret float %r
skip:
  ret float %x
}
define float @tgt(float noundef %x, i1 noundef %c) {
  %r = call float @g(float %x)
  br i1 %c, label %use, label %skip
use:
  ret float %r
skip:
  ret float %x
}
