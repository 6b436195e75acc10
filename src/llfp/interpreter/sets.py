"""The set of values that a lane may have, in words."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import compress

from llfp.display import Shown, show, terms_shown
from llfp.ieee.targets import EXCEPTION_NAMES
from llfp.interpreter.choices import Found, can_hold, values_of
from llfp.interpreter.result import Possible
from llfp.semantics.state.values import Float, Int, Lane, Pointer, has_several_encodings
from llfp.semantics.state.world import World
from llfp.terms.bits import eq, equals, top_bit
from llfp.terms.operations import signed
from llfp.terms.rewriting import substitute
from llfp.terms.term import FALSE, TRUE, Term, constant, variables, walk

_LISTED = 16
_EXAMPLES = 4


def flags_raised(flags: Sequence[Term], where: Term = TRUE, surely: bool = False) -> tuple[str, ...]:
    """The flags that some choice raises, or with `surely` that every choice is proved to raise."""
    if surely:
        return tuple(compress(EXCEPTION_NAMES, (e is not FALSE and can_hold(where & ~e) is False for e in flags)))
    return tuple(compress(EXCEPTION_NAMES, (can_hold(where & each) is not False for each in flags)))


def _takes_every_value(term: Term, where: Term, found: Found, among: Callable[[Term], Term]) -> bool:
    """A proof that the term takes every value of a kind: with the other choices fixed, it copies one of them."""
    unknowns = variables([term, where])
    is_joined = all(each.op in ("var", "concat") for each in walk([term]))  # as uninitialised bytes are
    if where is TRUE and is_joined and sum(each.sort for each in unknowns) == term.sort:
        return True
    for model in list(found.examples.values())[-_EXAMPLES:]:
        for free in (each for each in unknowns if each.sort == term.sort):
            others = {each: constant(each.sort, model.values.get(each, 0)) for each in unknowns if each is not free}
            if can_hold(among(free) & ~substitute(where & eq(term, free), others)) is False:
                return True
    return False


def _shown(world: World, lane: Lane, found: Found) -> list[Shown]:
    """In numeric order."""
    ranked = []
    for model in found.examples.values():
        values = model.evaluate(terms_shown([lane]))
        shown, rank = show(world, lane, values), (0, False)
        shown = replace(shown, text=shown.text.removesuffix(" (from undef)"))
        if isinstance(lane, Float) and lane.format.is_nan(values[lane.number]):
            rank = values[lane.nan_fraction] ^ lane.format.quiet_bit, shown.text.startswith("-")
        elif isinstance(lane, Float):
            rank = lane.format.rank(values[lane.number]), not shown.text.startswith("-")
        elif isinstance(lane, Int):
            value, width = values[lane.bits], lane.bits.sort
            rank = value if width == 1 else signed(value, width), False
            shown = replace(shown, bits=shown.bits or hex(value))
        ranked.append((rank, shown))
    return [shown for _, shown in sorted(ranked, key=lambda each: each[0])]


def _with_signs_merged(values: Iterable[Shown]) -> list[str]:
    texts = [each.text for each in values]
    both = {text for text in texts if f"-{text}" in texts}
    return list(dict.fromkeys(f"±{text.lstrip('-')}" if text.lstrip("-") in both else text for text in texts))


def _in_words(values: Sequence[Shown], complete: bool, noun: str) -> list[str]:
    texts = _with_signs_merged(values)
    if complete and len(texts) <= _LISTED:
        return texts
    if complete:
        return [f"one of {len(values):,} {noun} from {values[0].text} to {values[-1].text}"]
    return [f"one of at least {len(values):,} {noun} (such as {', '.join(texts[:_EXAMPLES])})"] if values else []


def _any_nan(lane: Float, where: Term) -> str | None:
    """The words for a set that is proved to be all NaNs, or all quiet ones, of both signs."""
    may_signal = can_hold(where & lane.is_signalling) is not False
    among = (lambda bits: ~equals(bits, 0)) if may_signal else top_bit
    for signed_nan in (where & lane.nan_sign, where & ~lane.nan_sign):
        if not _takes_every_value(lane.nan_fraction, signed_nan, values_of([lane.nan_fraction], signed_nan), among):
            return None
    return "any NaN" if may_signal else "any quiet NaN"


def possible(world: World, lane: Lane, where: Term = TRUE) -> Possible:
    """What a lane may be, over the choices that meet a condition."""
    defined = where & ~lane.poison
    identity = [lane.block, lane.offset] if isinstance(lane, Pointer) else [lane.bits]
    is_nan = lane.is_nan if isinstance(lane, Float) else FALSE
    # The bits of a NaN have choices of their own, which are better left out where there is no NaN.
    number = [lane.number] if isinstance(lane, Float) and not has_several_encodings(lane.format) else identity
    numbers = values_of(number, defined & ~is_nan, 2 * _LISTED)
    nans = values_of(identity, FALSE if can_hold(defined & is_nan) is False else defined & is_nan, 2 * _LISTED)
    number_values, nan_values = _shown(world, lane, numbers), _shown(world, lane, nans)
    is_listed = numbers.complete
    if not (is_listed or isinstance(lane, Pointer)) and _takes_every_value(lane.bits, defined, numbers, lambda _: TRUE):
        words = ["any value"]
    else:
        words = _in_words(number_values, numbers.complete, "numbers")
        all_nans = _any_nan(lane, defined & is_nan) if isinstance(lane, Float) and not nans.complete else None
        words += [all_nans] if all_nans else _in_words(nan_values, nans.complete, "NaNs")
    values = number_values if numbers.complete else number_values[:_EXAMPLES]
    values += nan_values if nans.complete else nan_values[:_EXAMPLES]
    may_be_poison = can_hold(where & lane.poison)
    if may_be_poison:
        words, values = [*words, "poison"], [*values, Shown("poison")]
    if may_be_poison is None or any(not (each.complete or each.examples) for each in (numbers, nans)):
        words.append("perhaps other values")
    return Possible(" or ".join(words), tuple(values), numbers.complete and nans.complete and may_be_poison is not None)


def share_choices(lanes: Sequence[Lane]) -> bool:
    """Whether two of the lanes depend on one choice."""
    each_lane = [variables(lane.terms()) for lane in lanes]
    return len({each for found in each_lane for each in found}) < sum(map(len, each_lane))
