; Seeds for `llfp hunt`. InstCombine has the same fault in both.

define float @negated_quotient(float %x, float %y, float %z) {
  %q = fdiv float %x, %y
  %n = fneg ninf float %q
  %r = fmul nnan float %n, %n
  ret float %r
}

define <2 x double> @negated_quotients(<2 x double> %x, <2 x double> %y) {
  %q = fdiv arcp <2 x double> %x, %y
  %n = fneg ninf nsz <2 x double> %q
  ret <2 x double> %n
}
