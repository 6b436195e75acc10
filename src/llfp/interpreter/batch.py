"""One function on many rows of arguments: it is executed once, and its terms are evaluated column by column."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain, compress
from typing import NamedTuple

from llfp import clock
from llfp.engines.exact import evaluate_columns
from llfp.errors import InputError, UnsupportedError
from llfp.ieee.targets import EXCEPTION_NAMES, Target
from llfp.interpreter.choices import can_hold
from llfp.interpreter.execution import WHOLE_PROGRAM, refuse_unknown_calls
from llfp.interpreter.options import hardware_named, rounding_mode, starting_environment
from llfp.ir.files import Program, function_in
from llfp.ir.types import PointerType
from llfp.semantics.execution import execute
from llfp.semantics.machine import Machine
from llfp.semantics.rules import Rules
from llfp.semantics.state.choices import Choices
from llfp.semantics.state.records import Step
from llfp.semantics.state.values import Lanes, lane_types
from llfp.semantics.state.world import World
from llfp.terms.bits import all_, any_, eq, implies
from llfp.terms.rewriting import substitute
from llfp.terms.term import FALSE, SOURCE_CHOICE, Symbol, Term, constant, variable, walk

ArgumentBits = Sequence[int]
"""The stored bits of each lane of each argument, in order."""
Observation = tuple[int | Sequence[int | None], Collection[str] | None]
"""The bits of the result, or of each of its lanes, and the names of the flags raised. None is for what is not known."""
Rounding = str | int | Sequence[str | int]
"""One mode for all rows, or one for each."""

_DEFAULT_RULES = Rules()
_ROWS_AT_ONCE = 2048


class RowResult(NamedTuple):
    bits: tuple[int, ...]
    """For each lane of the result."""
    poison: tuple[bool, ...]
    must_raise: frozenset[str]
    may_raise: frozenset[str]
    undefined: bool


class Traced(NamedTuple):
    """One execution on unknown arguments."""

    arguments: list[Term]
    bits: list[Term]
    poison: list[Term]
    must: Sequence[Term]
    may: Sequence[Term]
    undefined: Term
    results: Lanes
    steps: list[Step]


@cache
def _names(flags: tuple[int, ...]) -> frozenset[str]:
    return frozenset(compress(EXCEPTION_NAMES, flags))


def columns_of(
    roots: Sequence[Term], unknowns: Sequence[Term], rows: Sequence[ArgumentBits]
) -> Mapping[Term, Sequence[int]]:
    """The value of each term in each row, with 0 for every choice."""
    if any(len(row) != len(unknowns) for row in rows):
        raise InputError("each row must have one integer for each lane")
    given = dict(zip(unknowns, zip(*rows, strict=True), strict=True))
    if any(min(column) < 0 or max(column) >> each.sort for each, column in given.items()):
        raise InputError("the bits of a lane must be an unsigned integer of its width")
    return evaluate_columns(walk(roots), len(rows), lambda each: given.get(each) or [0] * len(rows))


class Batch:
    """An oracle for a function of numbers whose loops, if any, do not depend on them. The options are `run`'s."""

    def __init__(
        self,
        program: Program,
        function: str | None = None,
        *,
        target: str | Target | None = None,
        denormals: str = "ieee",
        rules: Rules = _DEFAULT_RULES,
    ) -> None:
        self.function, self.target = function_in(program, function), hardware_named(target)
        self._denormals, self._rules = denormals, rules
        self._executed: dict[tuple[int, bool], Traced] = {}
        types = (self.function.return_type, *(each.type for each in self.function.parameters))
        if any(isinstance(lane, PointerType) for each in types for lane in lane_types(each)):
            raise UnsupportedError("a pointer in a batch", self.function.span)

    def evaluate(self, rows: Sequence[ArgumentBits], rounding: Rounding = "tonearest") -> list[RowResult]:
        """The target's outcome for each row. Where a choice is left, as it is without a target, this is one of them."""
        outcomes: dict[int, RowResult] = {}
        for terms, places in self._parts(len(rows), rounding, on_hardware=True):
            groups = (terms.bits, terms.poison, terms.must, terms.may, [terms.undefined])
            values = columns_of(list(chain(*groups)), terms.arguments, [rows[at] for at in places])
            columns = ([values[each] for each in group] for group in groups)
            by_row = (zip(*each, strict=True) if each else [()] * len(places) for each in columns)
            for at, bits, poison, must, may, [undefined] in zip(places, *by_row, strict=True):
                bits, poison = tuple(map(int, bits)), tuple(map(bool, poison))
                outcomes[at] = RowResult(bits, poison, _names(must), _names(may), bool(undefined))
        return [outcomes[at] for at in range(len(rows))]

    def allows(
        self, rows: Sequence[ArgumentBits], observed: Sequence[Observation], rounding: Rounding = "tonearest"
    ) -> list[bool]:
        """Whether the rules (LangRef's) allow each observation. The target gives only tininess and extra payloads."""
        return self._judge(rows, observed, rounding, on_hardware=False)

    def matches(
        self, rows: Sequence[ArgumentBits], observed: Sequence[Observation], rounding: Rounding = "tonearest"
    ) -> list[bool]:
        """Whether each observation is one that the target's hardware gives. Poison matches any bits."""
        return self._judge(rows, observed, rounding, on_hardware=True)

    def traced(self, rounding: str | int, on_hardware: bool) -> Traced:
        key = rounding_mode(rounding), on_hardware
        if key not in self._executed:
            self._executed[key] = self._execute(*key)
        return self._executed[key]

    def _parts(self, count: int, rounding: Rounding, on_hardware: bool) -> Iterator[tuple[Traced, list[int]]]:
        """The rows in groups of one mode, each with the terms for that mode."""
        words = [rounding] * count if isinstance(rounding, str | int) else rounding
        if len(words) != count:
            raise InputError("there must be one rounding mode, or one for each row")
        for word in dict.fromkeys(words):
            places = [at for at, each in enumerate(words) if each == word]
            for start in range(0, len(places), _ROWS_AT_ONCE):
                yield self.traced(word, on_hardware), places[start : start + _ROWS_AT_ONCE]

    def _execute(self, mode: int, on_hardware: bool) -> Traced:
        function, hardware = self.function, self.target if on_hardware else None
        world = World(function, self._rules, hardware=hardware, **WHOLE_PROGRAM)
        world.platform = self.target or world.platform
        machine = Machine(world, function, Choices(SOURCE_CHOICE), starting_environment(mode, self._denormals))
        unknowns: list[Term] = []
        steps: list[Step] = []

        def watch(step: Step) -> None:
            refuse_unknown_calls(machine)
            steps.append(step)

        machine.watch = watch

        def unknown(width: int) -> Term:
            unknowns.append(variable(width, Symbol(f"lane {len(unknowns)}")))
            return unknowns[-1]

        arguments = [
            [machine.lane_from(lane, unknown(machine.width_of(lane))) for lane in lane_types(each.type)]
            for each in function.parameters
        ]
        lanes = execute(machine, arguments=arguments).events[-1].values
        if machine.behaviour.unfinished is not FALSE:
            raise UnsupportedError("a loop that depends on the arguments, in a batch", function.span)
        end, undefined = machine.environment, any_(each.condition for each in machine.behaviour.undefined)
        bits, poison = list(map(machine.bits_of, lanes)), [each.poison for each in lanes]
        for each in walk([*bits, *poison, undefined]):
            if each.op in ("var", "apply") and not each.data.kind & SOURCE_CHOICE and each not in unknowns:
                raise UnsupportedError("a result that the arguments do not determine, in a batch", function.span)
        return Traced(unknowns, bits, poison, end.must, end.may, undefined, lanes, steps)

    def _judge(
        self, rows: Sequence[ArgumentBits], observed: Sequence[Observation], rounding: Rounding, on_hardware: bool
    ) -> list[bool]:
        if len(observed) != len(rows) or not all(set(flags or ()) <= set(EXCEPTION_NAMES) for _, flags in observed):
            raise InputError(f"each row needs an observation, with flags among {', '.join(EXCEPTION_NAMES)}")
        verdicts = [True] * len(rows)
        decided = cache(can_hold)
        for terms, places in self._parts(len(rows), rounding, on_hardware):
            unknowns, claim = _claim(terms)
            values = columns_of([claim], unknowns, [[*rows[at], *_as_row(observed[at])] for at in places])
            # A row that fails with 0 for every choice leaves a small formula over the choices alone.
            operands = (arg for each in walk([claim], SOURCE_CHOICE) for arg in each.args)
            settled = {each for each in operands if not each.depends & SOURCE_CHOICE}
            for row in (row for row, holds in enumerate(values[claim]) if not holds):
                clock.check()
                known = {each: constant(each.sort, int(values[each][row])) for each in settled}
                verdict = decided(substitute(claim, known, SOURCE_CHOICE)) if known else False
                if verdict is None:
                    raise UnsupportedError("a function with so many choices, in a batch", self.function.span)
                verdicts[places[row]] = verdict
        return verdicts


def _as_row(observation: Observation) -> list[int]:
    bits, flags = observation
    lanes = [bits] if isinstance(bits, int) else bits
    known = (each is not None for each in lanes)
    return [
        *(each or 0 for each in lanes),
        *known,
        flags is not None,
        *(name in (flags or ()) for name in EXCEPTION_NAMES),
    ]


def _claim(terms: Traced) -> tuple[list[Term], Term]:
    """The variables of a row with its observation, and the condition that the observation is an outcome."""
    bits = [variable(each.sort, Symbol(f"observed lane {place}")) for place, each in enumerate(terms.bits)]
    has_flags, *flags = (variable(1, Symbol(f"observed {name}")) for name in ("flags", *EXCEPTION_NAMES))
    known = [variable(1, Symbol(f"observed lane {place} is known")) for place in range(len(bits))]
    lanes = zip(terms.poison, known, terms.bits, bits, strict=True)
    same_bits = all_(poison | ~is_known | eq(a, b) for poison, is_known, a, b in lanes)
    between = all_([*map(implies, terms.must, flags), *map(implies, flags, terms.may)])
    unknowns = [*terms.arguments, *bits, *known, has_flags, *flags]
    return unknowns, terms.undefined | (same_bits & implies(has_flags, between))
