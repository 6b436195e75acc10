; EXPECT: incorrect
; WHY: "If the argument is a constant expression which refers to a global", the intrinsic evaluates to false.
@G = global [2 x i32] zeroinitializer
define i1 @f() {
  %r = call i1 @llvm.is.constant.i64(i64 ptrtoint (ptr @G to i64))
  ret i1 %r
}
