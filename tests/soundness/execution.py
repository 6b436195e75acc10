"""One run of a function in one world, under one sequence of choices. Only the reader is shared with llfp.

Where a run cannot be exact it errs towards allowing the transformation: the source may do more than it really can,
the target less. It then calls itself `approximate`. Where it cannot even do that it is `Inconclusive`.
"""

from typing import NamedTuple

from soundness import activations, calls, exceptions, floats, instructions, lengths, pointers, promises, scalars
from soundness.decoding import operation_of, outline
from soundness.lanes import (
    POINTER,
    POISON,
    UNDEF,
    Inconclusive,
    Loose,
    Pointer,
    Stop,
    Undefined,
    Unsupported,
    Unwind,
    bits_of,
    is_infinite,
    is_nan,
    lane_types,
)
from soundness.layout import layout_for
from soundness.memory import NULL, Memory
from soundness.processor import ALL_FLAGS, INEXACT, Format
from soundness.promises import WRITE

from llfp.ir.model import Aggregate, ConstantExpression, Global, Keyword, Local, Scalar, Splat

_MAX_BLOCKS = 150


class Event(NamedTuple):
    """Something that the world sees: a call that prints, a volatile access, and last the end of the run."""

    what: object
    lanes: list
    data: list
    mode: str
    must: int
    may: int


class Run:
    """`gained` holds the instructions that have a licence which the source lacks: they use it, and are an ulp off."""

    def __init__(self, function, world, is_source, script=(), is_licensed=False, gained=()):
        self.function, self.module, self.world, self.is_source = function, function.module, world, is_source
        self.is_strict, self.is_licensed, self.gained = "strictfp" in world.source.attributes, is_licensed, gained
        self.mode, self.must, self.may = world.mode, 0, 0
        self.memory, self.events, self.calls, self.steps = Memory(self), [], [], 0
        self.approximate = self.is_undefined = self.used_licence = False
        self.is_exact = True  # all arithmetic was exact, on short numbers
        self.is_ordinary = True  # no result was far from 1
        self._script, self._choices, self.raised = script, [], 0
        self._values, self._blocks, self.flags = {}, 0, frozenset()

    @property
    def layout(self):
        return layout_for(self.module.triple, self.module.data_layout)

    def choose(self, count):
        place = len(self._choices)
        self._choices.append((self._script[place] if place < len(self._script) else 0, count))
        return self._choices[-1][0]

    def next_script(self):
        """The choices of the next run, depth first, or None after the last."""
        made = list(self._choices)
        while made and made[-1][0] + 1 == made[-1][1]:
            made.pop()
        return [*(each for each, _ in made[:-1]), made[-1][0] + 1] if made else None

    def arbitrary(self, kind):
        self.approximate = True
        if self.is_source:
            return UNDEF
        if kind is POINTER:
            return NULL
        samples = (0, kind.one, kind.infinity | kind.quiet, kind.sign) if isinstance(kind, Format) else (0, 2**kind - 1)
        return samples[self.choose(len(samples))]

    def enter(self, operation):
        if not operation.exceptions and self.mode != "tonearest":
            raise Inconclusive
        if operation.exceptions and operation.rounding not in ("", "dynamic", self.mode):
            raise Undefined

    def must_raise(self, flags):
        self.must |= flags
        if flags and self.is_strict:
            self.memory.touch_hidden_state(WRITE)

    def saw(self, operation, kinds, lanes, raised):
        """An arithmetic operation was done. Its result is the last lane."""
        self.raised |= raised
        if not self.is_licensed:
            return
        self.is_exact &= not raised & INEXACT and operation.name not in floats.LIBRARY
        self.used_licence |= operation.name in floats.LIBRARY
        for f, x in zip(kinds, lanes, strict=True):
            if isinstance(f, Format) and x is not POISON:
                if is_nan(f, x) or is_infinite(f, x):
                    self.is_exact &= not self.is_source
                elif size := x & ~f.sign:
                    self.is_exact &= (
                        f.power(-7) <= size <= f.power(14) and not x & f.fraction >> f.fraction_bits * 2 // 3
                    )
        if isinstance(f := kinds[-1], Format) and isinstance(lanes[-1], int):
            self.is_ordinary &= f.power(-5) <= lanes[-1] & ~f.sign <= f.power(5)

    def denormal_mode(self, f, output):
        attributes = self.function.attributes
        words = attributes.get('"denormal-fp-math"', "ieee")
        words = attributes.get('"denormal-fp-math-f32"', words) if f.name == "float" else words
        mode = words.split(",")[0 if output else -1]
        self.approximate |= mode == "dynamic"  # each of the four could be another
        return self.world.denormals if mode == "dynamic" else mode

    def known(self, kind, lanes):
        """Lanes to compute with. In the source, what comes of undef is taken for poison, which allows more."""
        if Loose not in map(type, lanes):
            return lanes
        self.approximate = True
        return [
            each if type(each) is not Loose else POISON if self.is_source else self.arbitrary(kind) for each in lanes
        ]

    def value(self, value):
        lanes = self._values[value.name] if type(value) is Local else self.constant(value)
        if self.flags and self.is_source:  # It is not written down which instructions the attributes reach.
            self.approximate = True
            return scalars.flagged(self, self.flags, lane_types(value.type), lanes)
        return lanes

    def constant(self, value):
        kinds = lane_types(value.type)
        if isinstance(value, Scalar):
            return self.canonical(kinds, [value.bits])
        if isinstance(value, Aggregate):
            return [lane for each in value.elements for lane in self.constant(each)]
        if isinstance(value, Splat):
            return self.constant(value.element) * len(kinds)
        if isinstance(value, Global):
            return [pointers.to_global(self, value.name)]
        if isinstance(value, ConstantExpression) and not value.instruction.detail:
            return self._step(value.instruction)
        if not isinstance(value, Keyword):
            raise Unsupported(type(value).__name__)
        if value.word in ("undef", "poison"):
            return [POISON if value.word == "poison" else UNDEF] * len(kinds)
        return [NULL if kind is POINTER else 0 for kind in kinds]

    def canonical(self, kinds, lanes):
        for kind, lane in zip(kinds, lanes, strict=True):
            if isinstance(kind, Format) and isinstance(lane, int) and not kind.is_canonical(lane):
                raise Inconclusive
        return lanes

    def show(self, what, lanes=(), data=()):
        must, may = (self.must, self.may) if self.is_strict else (0, ALL_FLAGS)
        self.events.append(Event(what, lanes, data, self.mode, must, may))

    def finish(self):
        """Run the function, and give this run."""
        function = self.function
        for name, variable in self.module.globals.items():
            if variable.constant and variable.linkage not in ("private", "internal"):
                pointers.to_global(self, name)  # An argument may point to it, so it needs its contents now.
        try:
            if self.mode != "tonearest" and "strictfp" not in function.attributes:
                raise Undefined
            pairs = zip(function.parameters, self.world.arguments, strict=True)
            arguments = [self.canonical(lane_types(each.type), lanes) for each, lanes in pairs]
            result = activations.activate(self, function, None, arguments, lambda values: self.body(function, values))
            self.show("return", list(map(bits_of, lane_types(function.return_type), result)))
        except Stop:
            self.show("stop")
        except Unwind as end:
            self.show("unwind", end.args)
        except Undefined:
            self.is_undefined = True
            return self
        for target, offset in self.memory.invariant:
            if (byte := self.memory.cells.get(target, {}).get(offset)) is not None:
                before = target.initial.get(offset)
                if self.is_source or not (isinstance(byte, int) and isinstance(before, int)) or byte == before:
                    raise Inconclusive
                self.is_undefined = True
        return self

    def body(self, function, arguments):
        lengths.hold_to_range(self, function)
        saved = self.function, self._values, self.flags
        try:
            return self._blocks_of(function, arguments)
        finally:
            self.function, self._values, self.flags = saved

    def _blocks_of(self, function, arguments):
        blocks, _, self.flags = outline(function)
        self.function, previous, label = function, None, function.blocks[0].name
        values = self._values = {each.name: lanes for each, lanes in zip(function.parameters, arguments, strict=False)}
        while (count := self._blocks + 1) < _MAX_BLOCKS:
            self._blocks, (phis, body, last) = count, blocks[label]
            self.steps += len(body) + 1
            values |= {
                each.name: scalars.flagged(
                    self, each.flags, lane_types(each.type), self.value(each.operands[each.labels.index(previous)])
                )
                for each in phis
            }
            for instruction in body:
                if instruction.opcode != "landingpad":  # its `invoke` has given it its value
                    values[instruction.name] = self._step(instruction)
            if last.opcode == "ret":
                return self.value(last.operands[0]) if last.operands else []
            previous, label = label, self._invoke(last, blocks) if last.opcode == "invoke" else self._successor(last)
        raise Inconclusive

    def _invoke(self, invoke, blocks):
        try:
            self._values[invoke.name] = self._step(invoke)
        except Unwind as end:
            pad, *_ = *blocks[invoke.labels[1]][1], invoke
            if (value := exceptions.caught(self, pad, *end.args)) is None:
                raise
            self._values[pad.name] = value
            return invoke.labels[1]
        return invoke.labels[0]

    def _successor(self, last):
        if last.opcode == "resume":
            thrown = self.value(last.operands[0])[0]
            raise Unwind(thrown) if isinstance(thrown, Pointer) and thrown.address else Inconclusive
        if last.opcode not in ("br", "switch", "unreachable"):
            raise Unsupported(last.opcode)
        values = [self.value(each)[0] for each in last.operands]
        if last.opcode == "unreachable" or (values and not isinstance(values[0], int)):
            raise Undefined
        if last.opcode == "br":
            return last.labels[values == [0]]
        return last.labels[values.index(values[0], 1) if values[0] in values[1:] else 0]

    def _step(self, instruction):
        operation, operands, _, _ = operation_of(instruction)
        values = [self.value(each) for each in operands]
        result = (calls.call if instruction.call else instructions.evaluate)(self, instruction, operation, values)
        if instruction.metadata:
            result = activations.promised(
                self, promises.as_attributes(self.module, instruction.metadata), instruction.type, result
            )
        return result
