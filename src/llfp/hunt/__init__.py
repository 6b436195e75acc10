"""Hunting for faults in LLVM: functions are generated or mutated, compiled, checked, reduced and grouped."""
