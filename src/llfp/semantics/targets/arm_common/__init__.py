"""What the vector instructions of AArch64 and of 32-bit ARM have in common."""
