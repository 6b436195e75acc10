; EXPECT: correct
; WHY: A `returned` argument may have no lanes.
declare {} @e({} returned)
define {} @src({} %a) {
  %r = call {} @e({} %a)
  ret {} %r
}
define {} @tgt({} %a) {
  %r = call {} @e({} %a)
  ret {} %a
}
