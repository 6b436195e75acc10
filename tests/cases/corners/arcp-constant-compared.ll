; EXPECT: allowed correct unknown
; WHY: LangRef: a / b may be a * (1.0 / b), and 49 * (1/49) is below 1 in double.
; ModuleID = '<stdin>'
  source_filename = "<stdin>"

define i1 @src() {
  %a = fdiv arcp double 4.900000e+01, 4.900000e+01
  %r = fcmp olt double %a, 1.000000e+00
  ret i1 %r
}

define i1 @tgt() {
  ret i1 true
}
