; EXPECT: correct allowed unknown unsupported
; WHY: LangRef, "modular-format": a call may go to the modular implementation where the format needs no aspect.
@s = constant [3 x i8] c"%d\00"
declare void @show(ptr, ...) "modular-format"="printf,1,2,basic,impl,float"
declare void @basic(ptr, ...)

define void @src(i32 %n) {
  call void (ptr, ...) @show(ptr @s, i32 %n)
  ret void
}

define void @tgt(i32 %n) {
  call void (ptr, ...) @basic(ptr @s, i32 %n)
  ret void
}
