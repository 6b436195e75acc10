"""The passes `lower-fptoui` and `lower-uitofp`: unsigned conversions by signed ones, with the very same exceptions."""

from collections.abc import Callable
from functools import partial

from llfp.ieee.formats import DOUBLE_DOUBLE, Format
from llfp.ieee.rounding import NEAREST, round_scaled
from llfp.ir.analysis.constants import format_of, shaped_like, uniform, uniform_float, width_of
from llfp.ir.analysis.definitions import Definitions
from llfp.ir.analysis.operations import FloatOperation, operations
from llfp.ir.model import Function, Value
from llfp.ir.types import I1, IntType, Type
from llfp.opt.context import Context
from llfp.opt.editor import Editor


class _Expansion:
    """Emits operations in the environment of the one that it replaces."""

    def __init__(self, editor: Editor, definitions: Definitions, op: FloatOperation, f: Format) -> None:
        self.editor, self.definitions, self.op, self.format = editor, definitions, op, f
        # A plain `fptoui` runs in any mode, and a plain subtraction does not.
        self.constrained = op.constrained or "strictfp" in editor.function.attributes

    def operation(self, name: str, type_: Type, *operands: Value, predicate: str = "") -> Value:
        rounding = self.op.rounding if self.op.name == "uitofp" else "dynamic"
        return self.editor.operation(
            FloatOperation(
                name, type_, list(operands), frozenset(), predicate, rounding, self.op.exceptions, self.constrained
            )
        )

    def compare(self, predicate: str, x: Value, y: Value) -> Value:
        return self.operation("fcmp", shaped_like(x.type, I1), x, y, predicate=predicate)

    def power_of_two(self, type_: Type, exponent: int, negative: bool = False) -> Value:
        """It is infinite if the format is too narrow."""
        return uniform_float(type_, round_scaled(self.format, NEAREST, negative, 1, exponent))

    def fixed_operand(self) -> Value:
        value = self.op.operands[0]
        return value if self.definitions.is_fixed(value) else self.editor.emit("freeze", value.type, value)


def _to_unsigned(e: _Expansion) -> Value:
    """Convert once, after an exact subtraction of half the range from the numbers that lie in its upper half."""
    editor, op, f, width = e.editor, e.op, e.format, width_of(e.op.type)
    is_observed, has_upper_half = op.exceptions != "ignore", width - 1 <= f.max_exponent
    x = argument = e.fixed_operand() if is_observed or has_upper_half else op.operands[0]
    if is_observed:
        # The signed conversion would accept these. Of a NaN it raises invalid alone, as it must.
        is_negative = e.compare("ole", x, e.power_of_two(x.type, 0, negative=True))
        argument = editor.select(is_negative, uniform_float(x.type, f.nan), x)
    if not has_upper_half:
        return e.operation("fptosi", op.type, argument)
    half = e.power_of_two(x.type, width - 1)
    is_upper = e.compare("oge", x, half)
    if is_observed:
        # Past the range the subtraction could be inexact, and below it a subnormal difference could be flushed.
        is_upper = editor.integer("and", is_upper, e.compare("olt", x, e.power_of_two(x.type, width)))
        argument = editor.select(
            is_upper, e.operation("fsub", x.type, editor.select(is_upper, x, half), half), argument
        )
    else:
        argument = e.operation("fsub", x.type, x, editor.select(is_upper, half, uniform_float(x.type, 0)))
    signed = e.operation("fptosi", op.type, argument)
    return editor.integer("xor", signed, editor.select(is_upper, uniform(op.type, 1 << width - 1), uniform(op.type, 0)))


def _from_unsigned(e: _Expansion) -> Value:
    """Round once: the conversion or else the addition after it is exact."""
    editor, op, n = e.editor, e.op, e.op.operands[0]
    width, precision = width_of(n.type), e.format.precision
    if "nneg" in op.flags:
        return e.operation("sitofp", op.type, n)
    if width < 32 or width == precision + 2:
        wide = IntType(max(32, 1 << width.bit_length()))
        return e.operation("sitofp", op.type, editor.emit("zext", shaped_like(n.type, wide), n))
    n = e.fixed_operand()
    is_upper = editor.compare("slt", n, 0)
    if width <= precision + 1:
        signed = e.operation("sitofp", op.type, n)
        rest = e.power_of_two(op.type, width)
    else:
        # The bit that halving loses stays as a sticky bit, below the one that decides the rounding.
        halved = editor.integer("or", editor.integer("lshr", n, 1), editor.integer("and", n, 1))
        signed = rest = e.operation("sitofp", op.type, editor.select(is_upper, halved, n))
    return e.operation("fadd", op.type, signed, editor.select(is_upper, rest, uniform_float(op.type, 0)))


def _lower(name: str, expand: Callable[[_Expansion], Value], function: Function, context: Context) -> bool:
    editor, definitions, changed = Editor(function), Definitions(function), False
    for instruction, op in operations(function, [name]):
        f = format_of(op.type) or format_of(op.operands[0].type)
        if f is None or f is DOUBLE_DOUBLE:
            context.remark(
                function, instruction, f"lower_{name}", "stays: ppc_fp128 has no fixed precision", declined=True
            )
            continue
        context.remark(function, instruction, f"lower_{name}", "is lowered")
        editor.expand(instruction, partial(expand, _Expansion(editor, definitions, op, f)))
        changed = True
    editor.finish()
    return changed


lower_fptoui = partial(_lower, "fptoui", _to_unsigned)
lower_uitofp = partial(_lower, "uitofp", _from_unsigned)
