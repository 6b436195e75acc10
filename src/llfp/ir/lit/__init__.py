"""The RUN lines of a lit test: which IR they give to opt or llc, and with which arguments. No shell sees them."""

from llfp.ir.lit.arguments import Files, names_a_file, placed
from llfp.ir.lit.following import Invocation, Skipped, invocations

__all__ = ["Files", "Invocation", "Skipped", "invocations", "names_a_file", "placed"]
