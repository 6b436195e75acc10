"""Class analysis: the classes that a float operation may give, from those of its operands."""

from collections.abc import Sequence
from functools import cache
from itertools import product

from llfp.ieee import arithmetic
from llfp.ieee.formats import ALL, FINITE, NAN, NEGATIVE, NORM, NZERO, POSITIVE, SUB, ZERO, Format, mirrored
from llfp.ieee.rounding import DOWNWARD, UPWARD
from llfp.terms.operations import meaning
from llfp.terms.ranges import signed_range
from llfp.terms.term import Term

# Within one class of each operand these are monotonic, so their corners bound them.
_MONOTONIC = ("fadd", "fmul", "fdiv", "fsqrt", "fround", "convert")


@cache
def _corners(f: Format) -> dict[int, set[int]]:
    ends: dict[int, set[int]] = {NAN: {f.nan}}
    for magnitude in (0, 1, f.least_normal - 1, f.least_normal, f.largest, f.infinity):
        for bits in (magnitude, magnitude | f.sign_bit):
            ends.setdefault(f.classify(bits), set()).add(bits)
    return ends


def _between(f: Format, values: Sequence[int]) -> int:
    """The classes from the least of the values to the greatest. The bits of a mask are in numeric order."""
    found = [f.classify(value) for value in values]
    return NAN if found[0] & NAN else 2 * max(found) - min(found)


@cache
def _cell(op: str, f: Format, operand_format: Format, cell: tuple[int, ...], scale: int | None) -> int:
    extra, extra_sorts = ((), ()) if scale is None else ((scale,), (64,))
    compute = meaning(op, f, (3, operand_format, *extra_sorts))
    corners = product(*(_corners(operand_format)[each] for each in cell))
    return _between(f, [compute(mode, *corner, *extra) for corner in corners for mode in (UPWARD, DOWNWARD)])


@cache
def _by_corners(op: str, f: Format, operand_format: Format, masks: tuple[int, ...], scale: int | None = None) -> int:
    result = 0
    for cell in product(*([each for each in _corners(operand_format) if each & mask] for mask in masks)):
        result |= _cell(op, f, operand_format, cell, scale)
        if result == ALL:
            break
    return result


def _from_integers(f: Format, least: int, most: int) -> int:
    ends = [arithmetic.from_integer(f, mode, end) for end in (least, most) for mode in (UPWARD, DOWNWARD)]
    return _between(f, ends) & ~(SUB | NZERO)


def result_classes(term: Term, masks: Sequence[int]) -> int:
    """The classes of a float term whose operands have the given classes (0 for an operand that is no float)."""
    op, f, args = term.op, term.sort, term.args
    if op == "ite":
        return masks[1] | masks[2]
    if op == "fneg":
        return mirrored(masks[0])
    if op == "fabs":
        return (masks[0] | mirrored(masks[0])) & ~NEGATIVE
    if op == "flip_zero":
        return masks[1] | ZERO if masks[1] & ZERO else masks[1]
    if op in ("fadd", "fmul", "fdiv") and masks[1] == masks[2] == ALL:
        return NAN | POSITIVE if op != "fadd" and args[1] is args[2] else ALL
    if op in _MONOTONIC:
        result = _by_corners(op, f, args[1].sort, tuple(masks[1:]))
        if op in ("fmul", "fdiv") and args[1] is args[2]:
            return result & ~NEGATIVE
        return result & ~SUB if op == "fround" else result
    if op == "scale" and args[2].value is not None and args[2].sort <= 64:
        amount = meaning("sext", 64, (args[2].sort,))(args[2].value)
        return _by_corners(op, f, f, (masks[1],), amount)
    if op == "scale":
        kept = masks[1] & ~(NORM | SUB)
        return kept | sum(side for side in (NEGATIVE, POSITIVE) if masks[1] & side & (NORM | SUB))
    if op == "frem":
        undefined = masks[1] & ~FINITE or masks[2] & (NAN | ZERO)
        return FINITE | (NAN if undefined else 0)
    if op == "from_int":
        return _from_integers(f, *signed_range(args[1]))
    return term.classes if op == "const" else ALL
