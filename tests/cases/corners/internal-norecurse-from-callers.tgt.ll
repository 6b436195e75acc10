declare void @h()

define internal void @f() #0 {
  call void @h()
  ret void
}

define void @g() #0 {
  call void @f()
  ret void
}

attributes #0 = { norecurse }
