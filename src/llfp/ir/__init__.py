"""LLVM IR: its model, a reader that verifies, and a printer."""

from llfp.ir.catalogue.intrinsics import intrinsic_name, intrinsic_suffix
from llfp.ir.demangling import display_name
from llfp.ir.files import is_ir_text, read, read_text
from llfp.ir.lookup import find_definition, full_name
from llfp.ir.names import readable_name
from llfp.ir.printer import print_function, print_module
from llfp.ir.reader.module import parse
from llfp.ir.spelling import print_instruction, print_value
from llfp.ir.transform.edit import copy_function, declare

__all__ = ["is_ir_text", "parse", "read", "read_text"]
__all__ += ["print_function", "print_instruction", "print_module", "print_value"]
__all__ += ["display_name", "find_definition", "full_name", "intrinsic_name", "intrinsic_suffix", "readable_name"]
__all__ += ["copy_function", "declare"]
