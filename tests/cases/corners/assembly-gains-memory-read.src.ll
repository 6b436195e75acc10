; EXPECT: incorrect unknown
; WHY: The assembly may write memory.
define void @f() {
  call void asm sideeffect "movl $$0, g", "~{memory}"() nofree
  ret void
}
