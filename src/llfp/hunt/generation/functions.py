"""Whole functions: an expression, with branches, loops and memory in it or around it."""

from collections.abc import Iterator
from contextlib import contextmanager
from random import Random

from llfp.hunt import constants
from llfp.hunt.generation.expressions import I32, Expressions
from llfp.hunt.generation.mix import Mix
from llfp.hunt.generation.writer import Operand, literal
from llfp.hunt.units import Unit
from llfp.ir.analysis.constants import shaped_like
from llfp.ir.types import I1, POINTER, VOID, FloatType, IntType, Type, scalar_of

_SIZES = (1,) * 3 + (2,) * 13 + (3,) * 5 + (4,)
_I64 = IntType(64)


class _Function(Expressions):
    def __init__(self, random: Random, mix: Mix) -> None:
        super().__init__(random, mix)
        self.rules |= {"branch": self._branch, "loop": self._loop, "memory": self._through_memory}
        self._locals: list[str] = []
        self._header = ""
        """That of the loop that is being written."""

    @contextmanager
    def _scope(self) -> Iterator[None]:
        """What is computed inside is not there afterwards."""
        before = {type_: list(values) for type_, values in self.values.items()}
        yield
        for type_, values in self.values.items():
            values[:] = [each for each in values if each[1] != "v" or each in before.get(type_, ())]

    def _branch(self, type_: Type, size: int) -> str:
        test, share = self.condition(self.element, 0), self.random.randrange(size)
        *arms, join = self.fresh("then"), self.fresh("else"), self.fresh("join")
        self.do(f"br i1 {test}, label %{arms[0]}, label %{arms[1]}")
        incoming = []
        for arm, part in zip(arms, (share, size - 1 - share), strict=True):
            self.start(arm)
            with self._scope():
                value = self.constant(type_) if not part and self.chance(0.4) else self.value(type_, part)
            incoming.append(f"[ {value}, %{self.block} ]")
            self.do(f"br label %{join}")
        self.start(join)
        return self.add(type_, f"phi {self.flags(type_)}{type_} {', '.join(incoming)}")

    def _enter_loop(self, *variables: Operand) -> list[str]:
        """Start a loop whose variables have these first values, and give their phis."""
        before, self._header = self.block, self.fresh("loop")
        self.do(f"br label %{self._header}")
        self.start(self._header)
        return [self.add(type_, f"phi {type_} [ {first}, %{before} ]") for type_, first in variables]

    def _leave_loop(self, goes_on: str, *next_values: str) -> None:
        header, self._header = self._header, ""
        for place, value in enumerate(next_values, self.lines.index(f"{header}:") + 1):
            self.lines[place] += f", [ {value}, %{self.block} ]"
        self.do(f"br i1 {goes_on}, label %{header}, label %{header}.end")
        self.start(f"{header}.end")

    def _loop(self, type_: Type, size: int) -> str | None:
        """A few steps of a recurrence, counted by an integer or by a float."""
        if self._header:
            return None
        random = self.random
        first = self.constant(type_) if self.chance(0.5) else self.leaf(type_)
        start, step, trips = random.choice((0, 0, 1, -2)), random.choice((1, 1, 2, 3)), random.randint(1, 4)
        kind = self.element if self.chance(0.3) else I32
        halves = random.choice((1, 1, 2))
        numbers = [
            literal(kind, constants.ratio(kind.format, each, halves) if isinstance(kind, FloatType) else each % 2**32)
            for each in (start, step, start + step * trips)
        ]
        counter, carried = self._enter_loop((kind, numbers[0]), (type_, first))
        self.wanted.append((type_, carried))
        result = self.value(type_, max(1, size - 1))
        self.wanted.clear()
        is_float = kind is not I32
        after = self.operation("fadd" if is_float else "add", kind, [(kind, counter), (kind, numbers[1])])
        predicate = random.choice(("olt", "ole", "ult", "une", "one") if is_float else ("slt", "sle", "ne"))
        test = self.operation("fcmp" if is_float else "icmp", I1, [(kind, after), (kind, numbers[2])], predicate)
        self._leave_loop(test, after, result)
        return result

    def _through_memory(self, type_: Type, size: int) -> str:
        """Store a value in a local, perhaps store over it or its first lane, and load it."""
        value, slot = self.value(type_, size - 1), "%" + self.fresh("slot")
        self._locals.append(f"  {slot} = alloca {type_}")
        self.do(f"store {type_} {value}, ptr {slot}")
        if self.chance(0.5):
            bits = self._bits_type(scalar_of(type_))
            part = bits if bits and self.chance(0.5) else scalar_of(type_)
            other = self.constant(part) if self.chance(0.3) else self.leaf(part)
            if self.chance(0.5):
                test, then, join = self.condition(self.element, 0), self.fresh("then"), self.fresh("join")
                self.do(f"br i1 {test}, label %{then}, label %{join}")
                self.lines += [f"{then}:", f"  store {part} {other}, ptr {slot}", f"  br label %{join}"]
                self.start(join)
            else:
                self.do(f"store {part} {other}, ptr {slot}")
        return self.add(type_, f"load {type_}, ptr {slot}")

    def _element(self, array: str, index: str) -> str:
        return self.add(POINTER, f"getelementptr inbounds {self.element}, ptr {array}, i64 {index}")

    def _loads(self, arrays: list[str], index: str) -> None:
        for array in arrays:
            loaded = self.add(self.element, f"load {self.element}, ptr {self._element(array, index)}")
            self.wanted.append((self.element, loaded))

    def _array_loop(self, size: int) -> tuple[Type, str]:
        """A map or a reduction of arrays."""
        type_, is_map = self.element, self.chance(0.5)
        arrays = [self.parameter(POINTER, "noalias ") for _ in range(self.random.randint(1, 2))]
        output = self.parameter(POINTER, "noalias ") if is_map else ""
        count = self.parameter(_I64, "noundef ") if self.chance(0.6) else str(self.random.choice((4, 8, 9)))
        totals = [] if is_map else [(type_, self.constant(type_) if self.chance(0.5) else self.leaf(type_))]
        index, *carried = self._enter_loop((_I64, "0"), *totals)
        self.values[type_] = [each for each in self.values.get(type_, ()) if each not in carried]
        self._loads(arrays, index)
        result = self.value(type_, size - 1)
        self.wanted = [(type_, each) for each in (*carried, result)]
        if is_map:
            self.do(f"store {type_} {result}, ptr {self._element(output, index)}")
        else:
            self.values[type_] = [*carried, result]
            result = self.value(type_, 1)
        after = self.add(_I64, f"add nuw nsw i64 {index}, 1")
        self._leave_loop(self.add(I1, f"icmp slt i64 {after}, {count}"), after, *[result] * len(carried))
        return (VOID, "") if is_map else (type_, result)

    def _lanes(self, size: int) -> tuple[Type, str]:
        """Much the same expression for each of a few neighbouring elements."""
        type_, random = self.element, self.random
        *arrays, output = (self.parameter(POINTER, "noalias ") for _ in range(random.randint(2, 3)))
        results, seed = [], random.random()
        for lane in range(random.choice((2, 4, 4))):
            self.values, self._drawn, self.wanted = {}, [], []
            self._loads(arrays, str(lane))
            self.random = Random(seed if random.random() < 0.8 else random.random())
            results.append(self.value(type_, 1 + (size > 2) if random.random() < 0.9 else 0))
        self.random = random
        if self.chance(0.3):
            name = random.choice(("fadd", "fadd", "fmul", "minnum", "maxnum", "maximum"))
            total = results[0]
            for each in results[1:]:
                total = self.operation(name, type_, [(type_, total), (type_, each)])
            return type_, total
        for lane, result in enumerate(results):
            self.do(f"store {type_} {result}, ptr {self._element(output, str(lane))}")
        return VOID, ""

    def _expression(self, size: int) -> tuple[Type, str]:
        kind = self.random.random() * (0.4 if self.from_integers else 1)
        if self.has("assumptions"):
            self.parameter(self.element)
            self.call("llvm.assume", VOID, [(I1, self.value(I1, self.random.choice((1, 1, 2))))])
        type_ = self.type
        if kind < 0.25 + 0.07 * self.from_integers:
            type_ = shaped_like(type_, I1 if kind < 0.2 else scalar_of(self.some_integer(type_)))
        result = self.value(type_, size)
        if self.has("second use") and (values := self.values.get(self.type)):
            self.do(f"store {self.type} {self.random.choice(values)}, ptr {self.parameter(POINTER, '')}")
        return (VOID, "") if self.has("unused") else (type_, result)

    def write(self, name: str) -> Unit:
        size = self.random.choice(_SIZES) + self.random.randint(0, int(self.mix.shares["more operations"]))
        shape = self._array_loop if self.has("array loop") else self._lanes if self.has("lanes") else self._expression
        type_, result = shape(min(size, 2) if self.is_constant else size)
        attributes = "strictfp " * self.is_strict
        if self.has("denormal mode"):
            modes = constants.DENORMAL_MODES[: 1 if self.mix.is_run else None]
            attributes += f'"denormal-fp-math"="{self.random.choice(modes)}" '
        promises = "" if type_ is VOID else self.promises(type_, 0.35)
        header = f"define {promises}{type_} @{name}({', '.join(self.parameters)}) {attributes}{{"
        lines = [header, *["entry:"] * (self.block != "entry"), *self._locals, *self.lines]
        return Unit("\n".join([*lines, f"  ret {type_} {result}".rstrip(), "}"]), self.declarations, self.mix.target)


def generate(random: Random, name: str, mix: Mix) -> Unit:
    return _Function(random, mix).write(name)
