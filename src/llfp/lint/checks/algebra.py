"""Expressions that are there for their rounding, which algebra removes, and complex division without scaling."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from llfp.ir.analysis.constants import format_of
from llfp.ir.analysis.operations import FloatOperation
from llfp.ir.analysis.uses import result_of
from llfp.ir.debug import source_location
from llfp.ir.model import Instruction, Local, Value
from llfp.lint.ssa.body import Hit, SsaBody, constant_of, magnitude_of

_SHIFTING_EXPONENT = 10
"""A constant of 2 to this power or more is added to push low bits out."""


class Addend(NamedTuple):
    negative: bool
    what: Value | int
    """A value, or the magnitude of a constant."""

    def negated(self, really: bool = True) -> Addend:
        return Addend(self.negative != really, self.what)


class Cancellation(NamedTuple):
    """`(a + b) - a`, in any spelling."""

    total: Value
    gone: Addend
    left: Addend


def _term(body: SsaBody, value: Value) -> Addend:
    if constant := constant_of(value):
        f, bits = constant
        return Addend(bits >= f.sign_bit, bits & ~f.sign_bit)
    if (op := body.operation(value, "fneg")) and not body.operation(op.operands[0], "fneg"):
        return _term(body, op.operands[0]).negated()
    return Addend(False, value)


def _addends(body: SsaBody, op: FloatOperation | None) -> tuple[Addend, Addend] | None:
    if op is None or op.constrained:
        return None
    if op.name in ("fadd", "fsub"):
        return _term(body, op.operands[0]), _term(body, op.operands[1]).negated(op.name == "fsub")
    if op.name == "fmuladd":
        return Addend(False, Local(op.type, "")), _term(body, op.operands[2])  # The product has no name.
    return None


def _cancellation(body: SsaBody, op: FloatOperation) -> Cancellation | None:
    outer = _addends(body, op)
    for total, other in (outer, outer[::-1]) if outer else ():
        if isinstance(total.what, int):
            continue
        inner = _addends(body, body.operation(total.what))
        for gone, left in (inner, inner[::-1]) if inner else ():
            if gone.negated(total.negative) == other.negated() and other.what != 0:
                return Cancellation(total.what, other, left.negated(total.negative))
    return None


def cancellations(body: SsaBody) -> Iterator[Hit]:
    """LLVM looks for `reassoc` on the outer operation alone, and so does this."""
    for instruction, op in body.operations.items():
        if "reassoc" not in op.flags or op.constrained:
            continue
        if op.name in ("fma", "fmuladd") and _is_product_error(body, op):
            message = "this is the rounding error of a product, and reassoc lets LLVM replace it by zero"
            yield Hit("compensated-sum", instruction, message)
        elif op.name in ("fadd", "fsub") and (found := _cancellation(body, op)):
            if _finds_error(body, instruction, found.left):
                message = "this recovers the rounding error of a sum, and reassoc lets LLVM replace that by zero"
                yield Hit("compensated-sum", instruction, message)
            elif _is_deliberate(body, instruction, found):
                what = "a constant" if isinstance(found.gone.what, int) else "a value"
                message = f"{what} is added and then subtracted; reassoc lets LLVM drop both steps, and their rounding"
                yield Hit("add-then-subtract", instruction, message)


def _is_product_error(body: SsaBody, op: FloatOperation) -> bool:
    a, b, c = (_term(body, each) for each in op.operands)
    product = None if isinstance(c.what, int) else body.operation(c.what, "fmul")
    if product is None:
        return False
    x, y = (_term(body, each) for each in product.operands)
    opposite = a.negative ^ b.negative != c.negative ^ x.negative ^ y.negative
    return opposite and (a.what, b.what) in ((x.what, y.what), (y.what, x.what))


def _finds_error(body: SsaBody, instruction: Instruction, left: Addend) -> bool:
    """Whether the result, which is `left` as the sum rounded it, is then taken from `left` itself."""
    result = result_of(instruction)
    for user in body.users(result):
        addends = _addends(body, body.operations.get(user))
        for one, other in (addends, addends[::-1]) if addends else ():
            if one.what == result and other == left.negated(not one.negative):
                return True
    return False


def _is_deliberate(body: SsaBody, instruction: Instruction, found: Cancellation) -> bool:
    """Terms also cancel by chance, as in `b = a + n; ... fabs(b - a)`, and there algebra does no harm."""
    f, gone, left = format_of(instruction.type), found.gone.what, found.left.what
    if isinstance(gone, int):
        if f and gone >= f.one + _SHIFTING_EXPONENT * f.least_normal:
            return True
        if not isinstance(left, int) and body.operation(left, "sitofp", "uitofp"):
            return False  # A counter has no fraction to round away.
        inner = body.operation(found.total)
        operands = (*instruction.operands, *(inner.operands if inner else ()))
        if len({body.origin(each) is None for each in operands if magnitude_of(each) == gone}) > 1:
            return False  # A variable happens to have the value of a literal.
    elif (product := body.operation(gone, "fmul")) and left in product.operands:
        return True  # Veltkamp's splitting.
    others = [each for each in body.users(found.total) if each is not instruction]
    if all(each.opcode == "bitcast" for each in others):
        return True
    return _rounding_shows(body, result_of(instruction), left, 2)


def _rounding_shows(body: SsaBody, value: Local, unrounded: Value | int, depth: int) -> bool:
    """Whether a value is tested exactly, divided by, read as an integer, or is the whole result."""
    for user in body.users(value):
        op = body.operations.get(user)
        name = op.name if op else user.opcode
        if op and name == "fcmp":
            other = _term(body, op.operands[op.operands[0] == value]).what
            if op.predicate[1:] in ("eq", "ne") or other in (0, unrounded):
                return True
        elif name in ("ret", "fptosi", "fptoui", "bitcast") or (name == "fdiv" and user.operands[1] == value):
            return True
        if name in ("fabs", "phi") and depth and _rounding_shows(body, result_of(user), unrounded, depth - 1):
            return True
    return False


def complex_divisions(body: SsaBody) -> Iterator[Hit]:
    """Clang's own expansion, `(ac + bd) / (cc + dd)`. One that is written out is the same without fast-math."""
    for instruction, op in body.operations.items():
        if op.name != "fdiv" or not op.flags - {"contract"}:
            continue
        top, bottom = (_products(body, each, instruction) for each in op.operands)
        if bottom and all(x == y and x in (factors[1] for factors in top) for x, y in bottom):
            widened = all(body.operation(x, "fpext") for x, _ in bottom)
            if not widened and (f := format_of(op.type)):
                limit = f"2^{(f.max_exponent + 1) // 2}"
                message = f"this complex division squares its divisor, which overflows from {limit} and gives NaN or 0"
                yield Hit("complex-division", instruction, message, concerns_caller=True)


def _products(body: SsaBody, value: Value, division: Instruction) -> list[list[Value]]:
    """The factors of a sum of products, if the compiler made it along with the division."""
    total = body.operation(value, "fadd")
    values = [each for each in (value, *total.operands) if not constant_of(each)] if total else []
    steps = [body.definitions.instruction(each) for each in values]
    module = body.function.module
    if not all(each and (each.name or "").isdigit() for each in steps):
        return []
    if any(each and source_location(module, each) != source_location(module, division) for each in steps):
        return []
    return [each.operands for each in steps[1:] if each and each.opcode == "fmul"]
