; EXPECT: incorrect unknown
; WHY: The size is 16 in the source and 12 in the target.
target datalayout = "i64:64"
define i64 @f() {
  ret i64 ptrtoint (ptr getelementptr ({i8, i64}, ptr null, i32 1) to i64)
}
