define ptr addrspace(1) @f(i64 %n) {
  %q = getelementptr inbounds i8, ptr addrspace(1) null, i64 %n
  ret ptr addrspace(1) %q
}
