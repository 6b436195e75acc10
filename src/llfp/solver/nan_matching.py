"""Tying the source's intermediate NaNs to the target's, one operation at a time.

In a long function the bits of each NaN depend on all the choices before it, so one small difference would make every
later term differ. Each tie is proved by itself, and after it the two sides share their terms again.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from llfp.solver.instantiation import Counterparts, Instantiation, Wish
from llfp.terms import floats
from llfp.terms.bits import eq, zero_flip_of
from llfp.terms.rewriting import rebuild
from llfp.terms.term import FALSE, Symbol, Term, variable

_EXPANSION_LIMIT = 150


class Computed(NamedTuple):
    """The result of an operation that chooses its own NaN. Its fraction is used only where it is NaN."""

    number: Term
    fraction: Term


def _local(formula: Term, tied: set[Term]) -> Term:
    """The top of a formula, with variables for numbers and for what is tied. If it has no model, nor has the whole."""
    done: dict[Term, Term] = {}

    def cut(term: Term) -> Term:
        if term not in done:
            is_number = term.classes and term.op not in ("fneg", "fabs")
            if term.args and (term in tied or is_number or len(done) > _EXPANSION_LIMIT):
                bits = variable(term.sort.width if term.classes else term.sort, Symbol(f"cut {len(done)}"))
                done[term] = floats.from_bits(term.sort, bits) if term.classes else bits
            else:
                done[term] = term  # counted before its operands, which bounds the depth
                done[term] = rebuild(term, [cut(arg) for arg in term.args])
        return done[term]

    return cut(formula)


def tie(
    witness: Instantiation,
    counterparts: Counterparts,
    results: tuple[Sequence[Computed], Sequence[Computed]],
    has_no_model: Callable[[Term], bool],
) -> None:
    """Let each of the source's results take the NaN of a target's result that is the same number, where it can."""

    def key(result: Computed) -> int:
        return counterparts.blind(floats.abs_(zero_flip_of(result.number)[1]))

    waiting: dict[int, list[Computed]] = defaultdict(list)
    for result in reversed(results[1]):
        waiting[key(result)].append(result)
    tied: set[Term] = set()
    for ours in results[0]:
        if not (candidates := waiting[key(ours)]):
            continue
        theirs = candidates.pop() if len(candidates) > 1 else candidates[0]
        if zero_flip_of(ours.number)[0] is not FALSE and ours.number.shape == theirs.number.shape:
            witness.grant([Wish(ours.number, theirs.number)])
        if not witness.copy_if_alike(ours.fraction, theirs.fraction):
            witness.grant([Wish(ours.fraction, theirs.fraction)])
        fraction = witness.resolve(ours.fraction)
        differs = floats.is_nan(witness.resolve(ours.number)) & ~eq(fraction, theirs.fraction)
        if differs is FALSE or has_no_model(_local(differs, tied)):
            witness.replace(ours.fraction, theirs.fraction)
            tied.add(theirs.fraction)
