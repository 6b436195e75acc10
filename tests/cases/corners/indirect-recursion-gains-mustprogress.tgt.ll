define void @f(ptr noundef %p) mustprogress {
  call void %p(ptr %p)
  ret void }
