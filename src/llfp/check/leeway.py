"""Whether a licence that the algebra cannot follow may cover a counterexample, which then refutes nothing."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import chain
from math import ceil, prod

from llfp.check.explain.causes import Explanation
from llfp.check.explain.doubts import Doubts
from llfp.ieee.arithmetic import as_fraction
from llfp.ieee.formats import FINITE, INF, NAN, ZERO, Format
from llfp.ir.analysis.callgraph import reached_functions, reached_instructions
from llfp.ir.analysis.reachability import reachable
from llfp.ir.attachments import fpmath_of
from llfp.ir.model import REWRITE_FLAGS, Function, Instruction, Local
from llfp.ir.spelling import label_of
from llfp.kernel.licences.distance import further_than
from llfp.kernel.licences.operations import may_round, operation_of
from llfp.kernel.licences.reach import ESTIMATED_BITS, has_leeway
from llfp.kernel.sides import Sides
from llfp.reals.expressions import (
    CONVERSIONS,
    FUNCTIONS,
    ROUNDING,
    SUMS,
    Expression,
    Expressions,
    Plain,
    below,
    is_opaque,
)
from llfp.semantics.behaviour import Behaviour
from llfp.semantics.machine import Machine
from llfp.semantics.state.choices import ANY_VALUE, Choices
from llfp.semantics.state.records import Step
from llfp.semantics.state.values import Float, Origin
from llfp.solver.ladder import Ladder, UndecidedError
from llfp.terms import floats
from llfp.terms.bits import any_, ite
from llfp.terms.term import FALSE, UNDEF, Term, walk

Allows = Callable[[Float, Term], Term]
"""Whether a result may be another number instead."""


def _origins(step: Step) -> Iterator[tuple[Float, Origin]]:
    """The floats that a step computes, and does not just hand on."""
    for lane in step.lanes:
        if isinstance(lane, Float) and lane.origin and lane.origin.instruction is step.instruction:
            yield lane, lane.origin


def _operands(origin: Origin) -> list[Float]:
    return [each for each in origin.operands if isinstance(each, Float)]


def _changed(sides: Sides, plain: Plain) -> set[Instruction]:
    """The instructions of either side that compute what the other does not."""

    def computed(side: Behaviour) -> set[tuple[Instruction, object]]:
        lanes = ((step.instruction, lane) for step in side.trace.steps for lane in step.lanes)
        return {(each, (operation_of(each), plain(lane.terms()[1]))) for each, lane in lanes}

    ours, theirs = computed(sides.source), computed(sides.target)
    shared = {value for _, value in ours} & {value for _, value in theirs}
    return {each for each, value in ours | theirs if value not in shared}


class _Widened(Sides):
    """A run on constants in which the source may give any float that is near enough for some of its results."""

    def __init__(self, run: Sides, errors: dict[Instruction, list[Allows]], by_use: set[Instruction]) -> None:
        self._errors, self._by_use, self._plain_machine = errors, by_use, run._machine
        super().__init__(run, None, run.limits, known=run.world.known)

    def _machine(
        self, is_source: bool, make: Callable[..., Machine] = Machine, choices: Choices | None = None
    ) -> Machine:
        machine = self._plain_machine(is_source, make, choices)
        if is_source:
            machine.watch = partial(self._watch, machine, machine.watch)
        return machine

    def _watch(self, machine: Machine, record: Callable[[Step], None], step: Step) -> None:
        record(step)
        if errors := self._errors.get(step.instruction):
            anew = step.instruction in self._by_use
            step.lanes = [_blurred(e, errors, machine.choices, anew) if isinstance(e, Float) else e for e in step.lanes]


def _blurred(lane: Float, errors: list[Allows], choices: Choices, anew: bool) -> Float:
    f = lane.format
    other = floats.from_bits(f, choices.make(ANY_VALUE, width=f.width, f=f, undef=anew))
    number = ite(any_(allows(lane, other) for allows in errors), other, lane.number)
    return Float(number, lane.nan_sign, lane.nan_fraction, lane.poison)


def _is_near(lane: Float, other: Term, steps: int) -> Term:
    return ~(lane.is_nan | floats.is_nan(other) | further_than(lane.number, other, steps))


def _within_ulps(limit: Fraction, lane: Float, other: Term) -> Term:
    """Floats are twice as dense below a power of two, and a huge error reaches further still."""
    f = lane.format
    return _is_near(lane, other, ceil(2 * limit) + 1 if limit < 1 << f.precision - 2 else 2 * f.infinity)


def _as_an_estimate(lane: Float, other: Term) -> Term:
    """It may give anything for an infinity or a NaN of its own making, and something small for a function's zero."""
    f, x, origin = lane.format, lane.number, lane.origin
    if origin is None:
        return FALSE
    takes_nan = any_(each.is_nan for each in _operands(origin))
    is_small = ~floats.is_zero(other) & floats.less(floats.abs_(other), floats.number(f, 1, -ESTIMATED_BITS))
    is_near = _is_near(lane, other, 1 << max(f.precision - ESTIMATED_BITS, 2))
    for_zero = FALSE if origin.name == "fdiv" else is_small
    return ite(floats.is_zero(x), for_zero, is_near) | (~floats.is_finite(x) & ~takes_nan)


def _in_another_order(lane: Float, other: Term) -> Term:
    """What the products of a `powi` may come to."""
    return _is_near(lane, other, 1 << lane.format.precision // 2) & ~floats.equal(lane.number, other)


def _is_estimated(sides: Sides, origin: Origin, is_shown: bool) -> bool:
    """Among other arithmetic, a division by a constant is only folded."""
    assert origin.instruction
    afn = "afn" in origin.flags and sides.world.rules.afn == "approximate"
    if origin.name == "fdiv":
        return (afn or "arcp" in origin.flags) and (is_shown or isinstance(origin.instruction.operands[-1], Local))
    is_function = origin.name not in SUMS | {"fmul", "fptrunc", "fmuladd"}
    return afn and is_function and may_round(origin.instruction, sides.goal.source)


def _reused(source: Function) -> set[Instruction]:
    found = set()
    for function in reached_functions(source):
        body = list(function.instructions())
        uses = Counter(value.name for each in body for value in each.operands if isinstance(value, Local))
        found |= {each for each in body if uses[each.name or ""] > 1}
    return found


def _estimated(failure: Explanation, changed: set[Instruction]) -> set[Instruction]:
    """Those that the target may approximate. It may keep a function, and go on to adjust its result."""
    run, shown = failure.sides, failure.failed.lanes[0] if failure.failed.lanes else None
    last = shown.origin.instruction if isinstance(shown, Float) and shown.origin else None
    origins = [(step.instruction, origin) for step in run.source.trace.steps for _, origin in _origins(step)]
    feeding = (lane.origin for each, origin in origins if each in changed for lane in _operands(origin))
    exposed = changed | {last} | {each.instruction for each in feeding if each and each.name != "fdiv"}
    found = {each for each, origin in origins if each in exposed and _is_estimated(run, origin, each is last)}
    # The solver knows a library function only at constants, so its own error stands for that of its operands too.
    graph = Expressions(Plain(run.source), run.goal.source)
    results = (
        graph.of(lane) for step in run.source.trace.steps if step.instruction in found for lane, _ in _origins(step)
    )
    operands = [arg for each in results if each.name in FUNCTIONS - {"sqrt", "ldexp"} for arg in each.args]
    return found - {each.instruction for each in below(operands)}


def _approximation(failure: Explanation, changed: set[Instruction], ladder: Ladder, estimates: bool) -> str:
    """The failure must remain whatever error each of the source's results is given."""
    run, errors = failure.sides, dict[Instruction, list[Allows]]()
    estimated = _estimated(failure, changed) if estimates else set()
    for each in dict.fromkeys(step.instruction for step in run.source.trace.steps):
        allowed: list[Allows] = [_as_an_estimate] if each in estimated else []
        if "fpmath" in each.metadata:
            allowed.append(partial(_within_ulps, fpmath_of(each, run.goal.source.module) or Fraction(0)))
        if not estimates and each in changed and operation_of(each) == "powi":
            allowed.append(_in_another_order)
        if allowed or (estimates and each in changed and _frees_errno(each)):
            errors[each] = allowed
    if not errors:
        return ""
    # LangRef does not say that two uses of an `!fpmath` result see one error.
    by_use = {each for each in _reused(run.goal.source) if "fpmath" in each.metadata}
    with suppress(UndecidedError):
        widened, keeps_errno = _Widened(run, errors, by_use), not any(map(_frees_errno, errors))
        owed = [each for each in widened.obligations if keeps_errno or each.kind != "errno"]
        if Doubts(widened).search(ladder.part(1 / 2), owed=owed).refutation():
            return ""
    each = next(reversed(errors))
    if failure.failed.kind == "errno" and _frees_errno(each):
        return f"a rewrite of {label_of(each)} may leave another `errno`"
    if "fpmath" in each.metadata:
        return f"the `!fpmath` of {label_of(each)} may allow the difference"
    return f"{label_of(each)} may be approximated, and no error bound was proved for it: give --max-ulp"


def is_short(f: Format, bits: int) -> bool:
    """Whether it has so few digits, about the point, that arithmetic on such numbers which gives one is exact."""
    unit = 1 << f.precision // 4
    value = as_fraction(f, bits) if f.classify(bits) & FINITE else None
    return value is not None and abs(value) <= unit and (value * unit).denominator == 1


def _hides_an_identity(step: Step, changed: set[Instruction]) -> bool:
    """Whether a rewrite may pass through an operation of which the algebra knows nothing."""
    each = step.instruction
    if each.opcode == "fcmp":
        return each in changed and not each.flags.isdisjoint(("reassoc", "arcp"))
    for _, origin in _origins(step):
        inner = (lane.origin for lane in _operands(origin))
        flags = origin.flags.union(*(other.flags for other in inner if other and other.instruction in changed))
        if is_opaque(origin) and flags & REWRITE_FLAGS and (each in changed or origin.name == "fdim"):
            return True
    return False


def _through_bits(sides: Sides, plain: Plain, changed: set[Instruction]) -> list[Instruction]:
    """The flagged operations that get the result of another by way of an integer, where the algebra loses it."""
    graph = Expressions(plain, sides.goal.source)
    steps = (step for step in sides.source.trace.steps if step.instruction in changed)
    flagged = [graph.of(lane) for step in steps for lane, origin in _origins(step) if origin.flags & REWRITE_FLAGS]
    results = {each.key for each in flagged if each.term.args}

    def takes_one(each: Expression) -> bool:
        operands = below(each.args, lambda arg: arg.name in ROUNDING)
        return not results.isdisjoint(walk([arg.term for arg in operands if arg.lane.origin is None]))

    return [each.instruction for each in flagged if each.instruction and takes_one(each)]


def _identity(failure: Explanation, changed: set[Instruction], hiding: list[Instruction]) -> str:
    """Forms that are equal over the reals agree where nothing rounds, but for the sign of a zero."""
    run, value = failure.sides, failure.model.value
    hiding = hiding + [step.instruction for step in run.source.trace.steps if _hides_an_identity(step, changed)]
    steps = (step for side in (run.source, run.target) for step in side.trace.steps) if hiding else ()
    numbers = [
        each
        for step in steps
        if step.instruction in changed or step.instruction in hiding
        for lane, origin in _origins(step)
        if origin.name in ROUNDING | CONVERSIONS or is_opaque(origin)
        for each in (lane, *_operands(origin))
    ]
    shown = [each for each in failure.failed.lanes or () if isinstance(each, Float) and not value(each.poison)]
    are_zeros = len(shown) == 2 and all(each.format.classify(value(each.number)) & ZERO for each in shown)
    if all(is_short(each.format, value(each.number)) for each in numbers) and not (numbers and are_zeros):
        return ""
    return f"{label_of(hiding[-1])} may be part of an identity that the algebra lacks"


def _one_of_several(sides: Sides, plain: Plain) -> str:
    """The algebra knows an expression by its value, so it misses the rewrite of one whose equal stays."""

    def by_value(side: Behaviour) -> dict[Term, set[Instruction]]:
        found = defaultdict(set)
        for step in side.trace.steps:
            for lane, origin in _origins(step):
                if origin.name in ROUNDING:
                    found[plain(lane.number)].add(step.instruction)
        return found

    kept = by_value(sides.target)
    for value, alike in by_value(sides.source).items():
        if value in kept and len(alike) > 1 and (free := sorted(map(label_of, filter(has_leeway, alike)))):
            return f"{free[0]} may have been rewritten, beside an equal value that has not"
    return ""


def _folded_away(sides: Sides) -> str:
    """Nor does it see an operation on constants, once an integer has been made of the result."""
    steps = sides.source.trace.steps
    converted = (
        lane
        for step in steps
        if step.lanes and Float not in map(type, step.lanes)
        for lane in chain(*step.operands)
        if isinstance(lane, Float) and lane.number.value is not None
    )
    made = reachable(converted, lambda lane: _operands(lane.origin) if lane.origin else ())
    for origin in (lane.origin for lane in made if lane.origin):
        if origin.instruction and origin.flags & REWRITE_FLAGS and origin.name in ROUNDING:
            return f"{label_of(origin.instruction)} may be rewritten to another constant"
    return ""


def _through_a_special_constant(sides: Sides, changed: set[Instruction]) -> str:
    """The algebra follows no constant that is not one real number, or that some grouping takes out of range."""

    def operations(side: Behaviour) -> list[Float]:
        results = (lane for step in side.trace.steps if step.instruction in changed for lane, _ in _origins(step))
        return list(reachable(results, lambda lane: _operands(lane.origin) if lane.origin else ()))

    ours = operations(sides.source)
    free = [each.origin for each in ours if each.origin and "reassoc" in each.origin.flags]
    regrouped = [each.instruction for each in free if each.name in SUMS | {"fmul", "fdiv"}]
    constants = [each.number for each in ours if each.number.value is not None]
    sizes = [abs(as_fraction(each.sort, each.value or 0)) for each in constants if each.classes & FINITE & ~ZERO]
    largest = min((as_fraction(each.sort, each.sort.infinity - 1) for each in constants), default=1)
    least = max((as_fraction(each.sort, 1) for each in constants), default=0)
    may_overflow = prod((each for each in sizes if each > 1), start=Fraction(1)) > largest
    may_vanish = prod((each for each in sizes if each < 1), start=Fraction(1)) < least
    shown = (lane for event in sides.target.events for lane in event.values if isinstance(lane, Float))
    made = [*operations(sides.target), *shown] if may_overflow or may_vanish else []
    folded = [each.number for each in made if each.number.value is not None]
    doubts = {
        "is or becomes infinite": any(each.classes & INF for each in constants + folded * may_overflow),
        "becomes zero": may_vanish and any(each.classes & ZERO for each in folded),
        "is NaN": any(each.classes & NAN for each in constants),
        "is undef": any(each.number.depends & UNDEF for each in ours),
    }
    if len(regrouped) > 1 and regrouped[0] and (what := next(filter(doubts.get, doubts), "")):
        return f"{label_of(regrouped[0])} may be regrouped, with a constant that {what}"
    return ""


def _frees_errno(each: Instruction) -> bool:
    """Whether it is a call of the C library whose rewrite may leave another `errno`."""
    return not (each.flags.isdisjoint(("reassoc", "afn")) or (each.callee_name or "llvm.").startswith("llvm."))


def licence_in_reach(
    sides: Sides, failure: Explanation, ladder: Ladder, lacks_flag: bool = False, is_real: bool = False
) -> str:
    """Why a failure of these sides may be licensed, or nothing. No flag covers a step that `lacks_flag`.

    With `is_real` the sides were seen to differ over the reals, step by step, so no rewrite can have been missed."""
    if not any(map(has_leeway, reached_instructions(sides.goal.source))):
        return ""
    changed = _changed(sides, plain := Plain(sides.target, sides.source))
    reason = "" if lacks_flag else _identity(failure, changed, _through_bits(sides, plain, changed))
    reason = reason or ("" if is_real else _one_of_several(sides, plain) or _folded_away(sides))
    reason = reason or _through_a_special_constant(sides, changed)
    reason = reason or _approximation(failure, changed, ladder, estimates=not lacks_flag)
    return reason and f"it is not bit-exact, but {reason}"
