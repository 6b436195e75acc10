define void @f() {
  call void asm sideeffect "movl $$0, g", "~{memory}"() nofree memory(read)
  ret void
}
