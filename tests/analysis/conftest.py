"""These tests run the optimizer's passes, so `opt` verifies their output too."""

from opt.conftest import llvm_accepts_every_output  # noqa: F401
