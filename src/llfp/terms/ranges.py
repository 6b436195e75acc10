"""Range analysis of integers."""

from llfp.terms.operations import signed
from llfp.terms.term import Term


def signed_range(a: Term, depth: int = 6) -> tuple[int, int]:
    """The least and the greatest value that a bit-vector may have, read as signed."""
    least, most = -1 << a.sort - 1, (1 << a.sort - 1) - 1
    if a.value is not None:
        return (signed(a.value, a.sort),) * 2
    if depth and a.op in ("sext", "extract", "concat", "ite", "and", "or", "add", "sub", "mul") and a.sort > 1:
        ends = _ends(a, [signed_range(arg, depth - 1) for arg in a.args])
        if ends and least <= min(ends) and max(ends) <= most:
            return min(ends), max(ends)
    return least, most


def _ends(a: Term, ranges: list[tuple[int, int]]) -> list[int]:
    """Numbers that bound the result, provided that they fit its width."""
    op, x, y = a.op, ranges[0], ranges[-1]
    if op in ("sext", "extract"):
        return [end >> (a.data or 0) for end in x]
    if op == "concat":
        width = a.args[1].sort
        low = y if y[0] >= 0 else (0, (1 << width) - 1)
        return [(x[0] << width) + low[0], (x[1] << width) + low[1]]
    if op == "ite":
        return [*ranges[1], *y]
    if op == "and":
        tops = [high for low, high in ranges if low >= 0]
        return [0, min(tops)] if tops else []
    if op == "or":
        if bottoms := [low for low, high in ranges if high < 0]:
            return [max(bottoms), -1]
        return [max(x[0], y[0]), (1 << max(x[1], y[1]).bit_length()) - 1] if min(x[0], y[0]) >= 0 else []
    return [p + q if op == "add" else p - q if op == "sub" else p * q for p in x for q in y]


def needed_width(a: Term) -> int:
    """The fewest bits that hold every signed value of the term."""
    return max((end if end >= 0 else ~end).bit_length() for end in signed_range(a)) + 1
