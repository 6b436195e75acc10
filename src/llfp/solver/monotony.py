"""Range lemmas. While each operand keeps its sign, a result lies between those at the corners of the operands' box."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from itertools import product

from llfp.ieee.formats import NORM, SUB, Format
from llfp.solver.lemmas import Lemmas
from llfp.terms import floats
from llfp.terms.bits import all_, equals
from llfp.terms.operations import meaning
from llfp.terms.term import Term, constant


class Landmarks:
    """The magnitudes at which a formula's value may change: its constants and the bounds of the classes."""

    def __init__(self, terms: Sequence[Term]) -> None:
        self._constants = [term for term in terms if term.value is not None and term.classes & (NORM | SUB)]
        self._marks: dict[Format, list[int]] = {}

    def cell(self, f: Format, magnitude: int) -> tuple[int, int]:
        """The landmark itself, or all that lies between the two around it."""
        if f not in self._marks:
            converted = (floats.convert(floats.mode(1), floats.abs_(each), f).value or 0 for each in self._constants)
            self._marks[f] = sorted({0, f.least_normal, f.one, f.infinity, *converted})
        marks = self._marks[f]
        place = bisect_left(marks, magnitude)
        if place == len(marks) or marks[place] == magnitude:
            return magnitude, magnitude
        return marks[place - 1] + 1, marks[place] - 1


def _farthest(holds: Callable[[int], bool], start: int, limit: int) -> int:
    """The last number from `start` towards `limit` at which `holds`, by bisection."""
    if holds(limit):
        return limit
    while abs(limit - start) > 1:
        middle = (start + limit) // 2
        start, limit = (middle, limit) if holds(middle) else (start, middle)
    return start


def _between(x: Term, ends: Sequence[int]) -> Term:
    least, most = min(ends, key=x.sort.rank), max(ends, key=x.sort.rank)
    return floats.at_most(constant(x.sort, least), x) & floats.at_most(x, constant(x.sort, most))


def range_lemma(term: Term, result: Term, values: Sequence[int], landmarks: Landmarks) -> Lemmas:
    """A true bound on `result`, the value of `term`, for operands around the given ones."""
    f: Format = term.sort
    compute = meaning(term.op, f, [arg.sort for arg in term.args])
    (mode, *operands), given = values, term.args[1:]
    if not all(f.classify(each) & (NORM | SUB) for each in operands) or f.is_nan(exact := compute(*values)):
        return
    signs = [each & f.sign_bit for each in operands]
    box = [landmarks.cell(f, each & ~f.sign_bit) for each in operands]
    free = [place for place, each in enumerate(given) if each.value is None]

    def cell_of(bits: int) -> tuple[int, tuple[int, int]]:
        return bits & f.sign_bit, landmarks.cell(f, bits & ~f.sign_bit)

    if len({given[place] for place in free}) == 1:
        # With one unknown, stretch its range just as far as the result stays in its cell. Any range would be sound.
        def stays(magnitude: int) -> bool:
            moved = [signs[place] | magnitude if place in free else each for place, each in enumerate(operands)]
            return cell_of(compute(mode, *moved)) == cell_of(exact)

        start = operands[free[0]] & ~f.sign_bit
        reach = _farthest(stays, start, 1), _farthest(stays, start, f.largest)
        box = [reach if place in free else each for place, each in enumerate(box)]
    ends = [[sign | each for each in cell] for sign, cell in zip(signs, box, strict=True)]
    inside = all_(map(_between, given, ends)) & equals(term.args[0], mode)
    yield "range", inside, _between(result, [compute(mode, *corner) for corner in product(*ends)])
