"""Inputs of a wrong pair, sorted into right and wrong, and the simple conditions that hold on each.

All of this is a guess that a proof will check. A set of inputs is an integer with a bit for each.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import combinations, product
from typing import NamedTuple

from llfp import clock, ir
from llfp.check.exactness import FIRST_LOOK
from llfp.check.folds.assumptions import with_body
from llfp.check.folds.carrying import formats_of
from llfp.check.folds.language import CLASSES, COMPARISONS, describe_classes, read_condition
from llfp.check.folds.lowering import Lowering
from llfp.check.result import Counterexample
from llfp.engines.exact import Model, evaluate_columns
from llfp.errors import InputError, UnsupportedError
from llfp.ieee.decimals import to_decimal
from llfp.ieee.formats import ALL, FINITE, NORM, SUB, Format
from llfp.ir.model import Function, Instruction, Local, Parameter, Scalar, Splat, Value
from llfp.ir.types import FloatType, IntType, scalar_of
from llfp.kernel.licences.operations import has_rewrite_flags
from llfp.kernel.sides import Goal, Sides
from llfp.semantics.execution import execute
from llfp.semantics.machine import Machine
from llfp.semantics.state.choices import Choices
from llfp.semantics.state.values import Int
from llfp.solver.ladder import Ladder, UndecidedError
from llfp.solver.sampling import Sampler, Samples
from llfp.solver.search import can_be_met
from llfp.terms.bits import all_, any_
from llfp.terms.operations import signed
from llfp.terms.rewriting import substitute
from llfp.terms.term import FALSE, SOURCE_CHOICE, Term, variables, walk

_EACH_CLASS = [1 << bit for bit in range(10)]
_KINDS = ("NaN", "infinite", "zero", "subnormal", "normal")
_OPERATORS = {"fadd": "+", "fsub": "-", "fmul": "*", "fdiv": "/"}
_ARGUMENTS, _OPERATIONS, _CONSTANTS = 8, 5, 3
_CELLS, _MIXED_ROWS, _ORDINARY_ROWS, _EVALUATIONS = 3000, 400, 900, 1_500_000
_CONFIRMED = 30


class Literal(NamedTuple):
    subject: str
    claim: str
    excluded: int = 0
    """The classes that it rules out, if that is all it does."""
    is_basic: bool = False
    """Whether it only tests the class or the sign of an argument."""

    def __str__(self) -> str:
        return f"{self.subject} {self.claim}"


def _number(value: Value) -> str | None:
    value = value.element if isinstance(value, Splat) else value
    if isinstance(value, Scalar) and isinstance(value.type, FloatType):
        f = value.type.format
        return (
            to_decimal(f, bits).removesuffix(".0") if f.classify(bits := f.from_stored(value.bits)) & FINITE else None
        )
    if isinstance(value, Scalar) and isinstance(value.type, IntType):
        return str(signed(value.bits, value.type.width))
    return None


def _kind(instruction: Instruction) -> str:
    return ir.intrinsic_name(instruction.callee_name or instruction.opcode)


def _operations(side: Function, names: Sequence[str]) -> Iterator[str]:
    """What a side computes from its arguments by one rounding, in the words of a condition."""
    known = {each.name: f"%{name}" for each, name in zip(side.parameters, names, strict=True)}
    for each in side.instructions():
        texts = [known.get(one.name) if isinstance(one, Local) else _number(one) for one in each.operands]
        if not (texts and all(texts) and each.name):
            continue
        if (kind := _kind(each)) in _OPERATORS:
            yield f"{texts[0]} {_OPERATORS[kind]} {texts[1]}"
        elif kind in ("fneg", "llvm.fabs", "fpext", "fptrunc", "sitofp", "uitofp"):
            name = {"fneg": "-", "llvm.fabs": "abs"}.get(kind, scalar_of(each.type))
            known[each.name] = f"{name}({f'unsigned({texts[0]})' if kind == 'uitofp' else texts[0]})"
            yield from [known[each.name]] if kind == "fptrunc" else ()


def _claims(parameter: Parameter, body: Sequence[Instruction], formats: Sequence[Format]) -> Iterator[Literal]:
    name, element = f"%{parameter.name}", scalar_of(parameter.type)
    operands = (one for each in body for one in each.operands if scalar_of(one.type) == element)
    numbers = list(dict.fromkeys(each for each in map(_number, operands) if each and each.strip("-") != "0"))
    numbers, kinds = numbers[:_CONSTANTS], set(map(_kind, body))
    if element == IntType(1):
        yield from (Literal(name, f"is {word}", is_basic=True) for word in ("true", "false"))
        return
    if isinstance(element, IntType):
        for word in ("zero", "not zero", "negative", "not negative"):
            yield Literal(name, f"is {word}", is_basic=True)
        subjects = [name, f"unsigned({name})"] if "uitofp" in kinds else [name]
        yield from (Literal(each, f"is lossless in {f}") for each in subjects for f in formats)
        yield Literal(name, "is a power of two")
    else:
        assert isinstance(element, FloatType)
        yield from (Literal(name, f"is {describe_classes(ALL & ~each)}", each, True) for each in _EACH_CLASS)
        yield from (Literal(name, f"is not {word}", CLASSES[word], True) for word in _KINDS)
        words = ["a power of two", "an integer", "not an integer", "sign-positive", "sign-negative"]
        words += [f"lossless in {f}" for f in formats if not f.holds(element.format)]
        casts = (each for each in body if _kind(each) in ("fptosi", "fptoui"))
        words += dict.fromkeys(
            f"lossless in {e.opcode[4].replace('s', 'i')}{str(scalar_of(e.type))[1:]}" for e in casts
        )
        yield from (Literal(name, f"is {word}") for word in words)
        sizes = dict.fromkeys(["1", *(each.strip("-") for each in numbers)])
        yield from (Literal(f"abs({name})", f"{op} {size}") for size in sizes for op in COMPARISONS)
    yield from (Literal(name, f"{op} {each}") for each in numbers for op in COMPARISONS)


def _literals(source: Function, target: Function, parameters: Sequence[Parameter]) -> Iterator[Literal]:
    body, formats = [*source.instructions(), *target.instructions()], formats_of(source, target)
    for each in parameters:
        yield from _claims(each, body, formats)
    names = [each.name for each in source.parameters]
    operations = dict.fromkeys(each for side in (target, source) for each in _operations(side, names))
    for text in sorted(operations, key=len)[:_OPERATIONS]:
        yield Literal(text, "is exact")
        yield from (Literal(text, f"is not {word}", CLASSES[word]) for word in _KINDS)
    if len(parameters) <= 3 and any(re.search("cmp|min|max", _kind(each)) for each in body):
        for a, b in combinations(parameters, 2):
            yield from (Literal(f"%{a.name}", f"{op} %{b.name}") for op in COMPARISONS)


@cache
def _edges(f: Format, classes: int) -> list[int]:
    sizes = (0, 1, f.quiet_bit, f.least_normal - 1, f.least_normal, f.one, f.largest, f.infinity, f.infinity + 1, f.nan)
    return [each for size in sizes for each in (size, size | f.sign_bit) if f.classify(each) & classes]


def _as_set(column: Iterable[int]) -> int:
    return int("".join("1" if each else "0" for each in column)[::-1], 2)


def members(points: int) -> list[int]:
    return [place for place, digit in enumerate(bin(points)[:1:-1]) if digit == "1"]


class Evidence:
    """`right` has only inputs on which the source is defined and its result is not all poison."""

    def __init__(self, goal: Goal, ladder: Ladder) -> None:
        sides = Sides(goal, ladder, FIRST_LOOK)
        search, source = sides.search(ladder), goal.source
        arguments = zip(source.parameters, sides.world.arguments(), strict=True)
        self._unknowns = {
            each: [unknown for lane in lanes for unknown in variables(lane.terms())]
            for each, lanes in arguments
            if isinstance(scalar_of(each.type), IntType | FloatType)
        }
        self._source = source
        literals = self._lowered(sides, _literals(source, goal.target, list(self._unknowns)[:_ARGUMENTS]))
        self.literals, self._terms = list(literals), list(literals.values())
        returned = sides.source.events[-1].values if sides.source.events else []
        is_dead = search.excuse | (all_(each.poison for each in returned) if returned else FALSE)
        is_met, guesses = search.excuse | all_(each.holds for each in search.claims), dict(search.guesses())
        fails, is_dead = (substitute(each, guesses, SOURCE_CHOICE) for each in (~is_met, is_dead))
        terms = walk([*self._terms, is_dead, fails])
        sampler = Sampler(walk([any_([fails, is_dead]), *self._terms]))
        rows = self._rows(sampler)[: max(50, _EVALUATIONS // len(terms))]
        samples, self._size = Samples(sampler, len(rows)), len(rows)
        given = {one: [row[n] for row in rows] for n, each in enumerate(self._unknowns.values()) for one in each}
        columns = evaluate_columns(terms, len(rows), lambda t: given.get(t) or samples.of_variable(t), samples.of_call)
        self.holds = [_as_set(columns[each]) for each in self._terms]
        self.ordinary = _as_set(map(self._is_ordinary, rows))
        """Where every float is finite and not zero."""
        # A rewrite flag may license a difference, which only a whole check can tell.
        self.wrong = 0 if has_rewrite_flags(source) else _as_set(columns[fails])
        unknowns, has_erred = [each for each in terms if each.op == "var"], False
        for count, row in enumerate(members(self.wrong)[::-1] if is_met.depends & SOURCE_CHOICE else ()):
            if (count >= _CONFIRMED and not has_erred) or clock.now() > ladder.deadline:
                break
            with suppress(UndecidedError):  # Other choices of the source than those guessed may do.
                if can_be_met(is_met, Model({t: columns[t][row] for t in unknowns}, samples.tables[row]), ladder):
                    self.wrong, has_erred = self.wrong & ~(1 << row), True
        self.right = _as_set(not each for each in columns[is_dead]) & ~self.wrong

    def _lowered(self, sides: Sides, literals: Iterable[Literal]) -> dict[Literal, Term]:
        """The semantics runs the very instructions that the condition will have."""
        lowering, names = Lowering(self._source), {}
        for each in literals:
            with suppress(InputError, UnsupportedError):
                names[each] = lowering.holds(read_condition(str(each))).text[1:]
        run = execute(Machine(sides.world, with_body(self._source, lowering.lines), Choices(SOURCE_CHOICE)))
        values = {step.instruction.name: step.lanes for step in run.trace.steps}
        return {each: lane.bits for each, name in names.items() if isinstance(lane := values[name][0], Int)}

    def _rows(self, sampler: Sampler) -> list[list[int]]:
        """A value for each argument, the same in all its lanes. The combinations of classes come at random places."""
        unknowns, random = [each[0] for each in self._unknowns.values()], sampler.random

        def drawn(unknown: Term, classes: int) -> int:
            f = unknown.data.format
            if f and classes in _EACH_CLASS and (not classes & NORM or random.random() < 0.6):
                return int(f.encoded(random.choice(_edges(f, classes)), unknown.sort))
            while True:
                value = sampler.value(unknown.data, unknown.sort)
                if not f or _class_of(f, unknown, value) & classes:
                    return value

        kinds = [_EACH_CLASS if each.data.format else [ALL] for each in unknowns]
        if sum(map(len, kinds)) - len(kinds) <= 27:
            cells = list(product(*kinds))
            cells *= min(40, _CELLS // len(cells))
        else:
            cells = [tuple(map(random.choice, kinds)) for _ in range(_CELLS)]
        cells += [(ALL,) * len(kinds)] * _MIXED_ROWS + [(NORM,) * len(kinds)] * _ORDINARY_ROWS
        random.shuffle(cells)
        return [list(map(drawn, unknowns, cell)) for cell in cells]

    def _is_ordinary(self, row: Sequence[int]) -> bool:
        pairs = ((each[0], value) for each, value in zip(self._unknowns.values(), row, strict=True))
        return all(_class_of(f, each, value) & (NORM | SUB) for each, value in pairs if (f := each.data.format))

    def add(self, example: Counterexample) -> int:
        """Take a counterexample's input for a wrong one. Returns its set."""
        model, shown = Model(), {each.name: each.lanes for each in example.inputs}
        for parameter, unknowns in self._unknowns.items():
            for unknown, lane in zip(unknowns, shown.get(f"%{parameter.name}", ()), strict=False):
                value, f = int(lane.bits, 16) if lane.bits else int(lane.text == "true"), unknown.data.format
                model.values[unknown] = f.from_stored(value) if f and unknown.sort != f.stored_width else value
        values, point = model.evaluate(self._terms), 1 << self._size
        self.holds = [old | point * values[term] for old, term in zip(self.holds, self._terms, strict=True)]
        self.wrong, self._size = self.wrong | point, self._size + 1
        return point


def _class_of(f: Format, unknown: Term, value: int) -> int:
    return f.classify(f.from_stored(value) if unknown.sort == f.stored_width else value)
