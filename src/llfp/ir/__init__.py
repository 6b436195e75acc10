"""LLVM IR: its model, a reader that verifies, and a printer."""

from llfp.ir.files import read, read_text
from llfp.ir.intrinsics import intrinsic_name, intrinsic_suffix
from llfp.ir.reader.module import parse

__all__ = ["intrinsic_name", "intrinsic_suffix", "parse", "read", "read_text"]
