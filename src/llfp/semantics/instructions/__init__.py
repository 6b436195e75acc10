"""The instructions and intrinsics that do no floating-point arithmetic."""
