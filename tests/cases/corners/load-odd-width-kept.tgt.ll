@b = internal global i1 false
define i8 @f(ptr %p, i8 noundef %x) {
  %v = load i1, ptr @b
  %w = load i1, ptr %p
  %c = and i1 %w, %v
  %r = zext i1 %c to i8
  ret i8 %r
}
