; EXPECT: correct unknown
; WHY: Its only caller is `norecurse`, so @h cannot reach @f again.
declare void @h()

define internal void @f() {
  call void @h()
  ret void
}

define void @g() #0 {
  call void @f()
  ret void
}

attributes #0 = { norecurse }
