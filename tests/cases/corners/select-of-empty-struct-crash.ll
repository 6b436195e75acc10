; EXPECT: correct
; WHY: A select may choose between values without lanes.
define {} @src(i1 noundef %c, {} %a, {} %b) {
  %r = select i1 %c, {} %a, {} %b
  ret {} %r
}
define {} @tgt(i1 noundef %c, {} %a, {} %b) {
  ret {} %a
}
