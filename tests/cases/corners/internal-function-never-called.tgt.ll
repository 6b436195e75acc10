define internal void @f(ptr %x) {
  unreachable
}
