target datalayout = "i64:32"
define i64 @f() {
  ret i64 ptrtoint (ptr getelementptr ({i8, i64}, ptr null, i32 1) to i64)
}
