"""One run of a function under one sequence of choices. Only the reader is shared with llfp.

Where a run cannot be exact it errs towards allowing the transformation: the source may do more than it really can,
the target less. It then calls itself `approximate`.
"""

from functools import lru_cache
from typing import NamedTuple

from soundness import floats, integers
from soundness.floats import Operation
from soundness.lanes import (
    ANY,
    POISON,
    Inconclusive,
    Undefined,
    Unsupported,
    bits_of,
    in_classes,
    lane_types,
    width_of,
)  # fmt: skip
from soundness.processor import ALL_FLAGS, Format

from llfp.ir import intrinsic_name
from llfp.ir.model import Aggregate, Keyword, Local, Scalar, Splat, Verbatim
from llfp.ir.types import StructType

CLASSES = {
    "snan": 1, "qnan": 2, "ninf": 4, "nnorm": 8, "nsub": 16, "nzero": 32, "pzero": 64, "psub": 128, "pnorm": 256,
    "pinf": 512, "nan": 3, "inf": 516, "norm": 264, "sub": 144, "zero": 96, "all": 1023,
}  # fmt: skip
_MODE_NUMBERS = ("towardzero", "tonearest", "upward", "downward")
_REDUCTIONS = {"fadd": "fadd", "fmul": "fmul", "fminimum": "minimum", "fmaximum": "maximum"}
_ARITIES = {"pow": 2, "atan2": 2, "copysign": 2, "fmod": 2, "fma": 3}
_C_FUNCTIONS = {
    name + suffix: ({"fmod": "frem"}.get(name, name), [type_] * (1 + _ARITIES.get(name, 1)))
    for name in (*floats.LIBRARY, *floats.ROUNDINGS, *_ARITIES, "sqrt", "fabs")
    for suffix, type_ in (("f", "float"), ("", "double"))
}
_MAX_BLOCKS = 100


class Environment(NamedTuple):
    mode: str = "tonearest"
    denormals: str = "ieee"  # what a `dynamic` denormal mode turns out to be


class Outcome(NamedTuple):
    events: tuple
    """The name and the lanes of each unknown call, and last of the return."""
    mode: str
    must: int
    may: int


@lru_cache(maxsize=4096)
def operation_of(instruction):
    """What an instruction does, however it is spelled, and its operands without the metadata."""
    operands = [each for each in instruction.operands if not isinstance(each, Verbatim)]
    name, fields = instruction.opcode, {"predicate": instruction.predicate}
    if instruction.call:
        callee = instruction.callee_name or ""
        if callee.startswith("llvm."):
            name = intrinsic_name(callee).removeprefix("llvm.").removeprefix("experimental.constrained.")
        elif callee in _C_FUNCTIONS and _C_FUNCTIONS[callee][1] == [str(e.type) for e in (instruction, *operands)]:
            name = _C_FUNCTIONS[callee][0]
        for word in (each.text[2:-1] for each in instruction.operands if isinstance(each, Verbatim)):
            kind, _, value = word.rpartition(".")
            fields[{"round": "rounding", "fpexcept": "exceptions"}.get(kind, "predicate")] = value
    return Operation(name, instruction.flags, **fields), operands


class Run:
    def __init__(self, function, environment, is_source, script=()):
        self.function, self.environment, self.is_source = function, environment, is_source
        self.is_strict = "strictfp" in function.attributes
        self.mode, self.must, self.may = environment.mode, 0, 0
        self.approximate = False
        self.is_ordinary = True  # no result was far from 1
        self._script, self._choices = script, []
        self._values, self._events = {}, []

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
            return ANY
        samples = (0, kind.one, kind.infinity | kind.quiet, kind.sign) if isinstance(kind, Format) else (0, 2**kind - 1)
        return samples[self.choose(len(samples))]

    def enter(self, operation):
        if not operation.exceptions and self.mode != "tonearest":
            raise Inconclusive
        if operation.exceptions and operation.rounding not in ("", "dynamic", self.mode):
            raise Undefined

    def saw(self, f, bits):
        self.is_ordinary &= f.power(-5) <= bits & ~f.sign <= f.power(5)

    def denormal_mode(self, f, output):
        attributes = self.function.attributes
        words = attributes.get('"denormal-fp-math"', "ieee")
        words = attributes.get('"denormal-fp-math-f32"', words) if f.name == "float" else words
        mode = words.split(",")[0 if output else -1]
        self.approximate |= mode == "dynamic"  # each of the four could be another
        return self.environment.denormals if mode == "dynamic" else mode

    def _known(self, lanes):
        """Lanes to compute with. What comes of an arbitrary value is taken for poison, which allows more."""
        return [POISON if each is ANY else each for each in lanes]

    def _value(self, value):
        if isinstance(value, Local):
            return self._values[value.name]
        kinds = lane_types(value.type)
        if isinstance(value, Scalar):
            return self._canonical(kinds, [value.bits])
        if isinstance(value, Aggregate):
            return [lane for each in value.elements for lane in self._value(each)]
        if isinstance(value, Splat):
            return self._value(value.element) * len(kinds)
        if not isinstance(value, Keyword):
            raise Unsupported(type(value).__name__)
        if value.word == "undef":
            return [self.arbitrary(kind) for kind in kinds]
        return [POISON if value.word == "poison" else 0] * len(kinds)

    def _canonical(self, kinds, lanes):
        for kind, lane in zip(kinds, lanes, strict=True):
            if isinstance(kind, Format) and isinstance(lane, int) and not kind.is_canonical(lane):
                raise Inconclusive
        return lanes

    def _promised(self, attributes, type_, lanes):
        for name in attributes.keys() - {"nofpclass", "noundef", "immarg", "signext", "zeroext", "inreg"}:
            raise Unsupported(name)
        if "nofpclass" in attributes:
            mask = 0
            for word in attributes["nofpclass"].split():
                mask |= CLASSES.get(word) or int(word)
            pairs = zip(lane_types(type_), self._known(lanes), strict=True)
            lanes = [POISON if x is POISON or in_classes(f, x, mask) else x for f, x in pairs]
        if "noundef" in attributes and POISON in self._known(lanes):
            raise Undefined
        return lanes

    def _show(self, name, types, values):
        kinds = [kind for each in types for kind in lane_types(each)]
        self._events.append((name, tuple(map(bits_of, kinds, (lane for each in values for lane in each)))))

    def outcome(self, arguments):
        """What the run shows, or None if its behaviour is undefined."""
        try:
            for parameter, lanes in zip(self.function.parameters, arguments, strict=True):
                lanes = self._canonical(lane_types(parameter.type), lanes)
                self._values[parameter.name] = self._promised(parameter.attributes, parameter.type, lanes)
            result = self._promised(self.function.return_attributes, self.function.return_type, self._body())
        except Undefined:
            return None
        self._show("ret", [self.function.return_type], [result])
        must, may = (self.must, self.may) if self.is_strict else (0, ALL_FLAGS)
        return Outcome(tuple(self._events), self.mode, must, may)

    def _body(self):
        previous, block = None, self.function.blocks[0]
        for _ in range(_MAX_BLOCKS):
            *body, last = block.instructions
            self._values |= {
                each.name: self._chosen(each, self._value(each.operands[each.labels.index(previous)]))
                for each in body
                if each.opcode == "phi"
            }
            for instruction in body:
                if instruction.opcode != "phi":
                    self._values[instruction.name] = self._step(instruction)
            if last.opcode == "ret":
                return self._value(last.operands[0]) if last.operands else []
            label = self._successor(last)
            previous, block = block.name, next(each for each in self.function.blocks if each.name == label)
        raise Inconclusive

    def _successor(self, last):
        if last.opcode not in ("br", "switch", "unreachable"):
            raise Unsupported(last.opcode)
        values = self._known([self._value(each)[0] for each in last.operands])
        if last.opcode == "unreachable" or POISON in values:
            raise Undefined
        if last.opcode == "br":
            return last.labels[values == [0]]
        return last.labels[values.index(values[0], 1) if values[0] in values[1:] else 0]

    def _chosen(self, instruction, lanes):
        pairs = zip(lane_types(instruction.type), self._known(lanes) if instruction.flags else lanes, strict=True)
        return [floats.flagged(self, instruction.flags, *each) for each in pairs]

    def _step(self, instruction):
        operation, operands = operation_of(instruction)
        values = [self._value(each) for each in operands]
        if not (call := instruction.call):
            return self._evaluate(instruction, operation, operands, values)
        if call.bundles:
            raise Unsupported("an operand bundle")
        # A declaration promises as much as the call does.
        declared = self.function.module.functions.get(instruction.callee_name)
        if declared and (declared.is_definition or declared.variadic):
            raise Unsupported("a call of a definition, or a variadic one")
        for promises in (
            call.argument_attributes,
            [each.attributes for each in declared.parameters] if declared else (),
        ):
            values[: len(promises)] = map(self._promised, promises, (each.type for each in operands), values)
        if operation.name != "call":
            self.approximate |= not instruction.callee_name.startswith("llvm.")  # errno is not followed
            result = self._evaluate(instruction, operation, operands, values)
        elif declared and str(instruction.type) == "void" and not (self.is_strict or declared.attributes):
            self.approximate = True  # it might not return
            self._show(declared.name, [each.type for each in operands], values)
            result = []
        else:
            raise Unsupported("an unknown call")
        for promises in (call.return_attributes, declared.return_attributes if declared else {}):
            result = self._promised(promises, instruction.type, result)
        return result

    def _evaluate(self, instruction, operation, operands, values):
        name, results = operation.name, lane_types(instruction.type)
        kinds = [lane_types(each.type)[0] for each in operands]
        if name in floats.OPERATIONS or name in integers.OPERATIONS:
            is_integer = isinstance(kinds[0], int) and name in integers.OPERATIONS
            lanes = []
            for row in zip(*(self._known(each) * (len(results) // len(each)) for each in values), strict=True):
                if is_integer:
                    lanes.append(integers.integer(name, instruction, results[0], kinds[0], row))
                else:
                    lane = floats.apply(self, operation, results[0], kinds, row)
                    negative = "nneg" in operation.flags and row[0] is not POISON and row[0] >> kinds[0] - 1
                    lanes.append(POISON if negative else lane)
            return lanes
        if name.removeprefix("vector.reduce.") in _REDUCTIONS:
            step = operation._replace(name=_REDUCTIONS[name.removeprefix("vector.reduce.")])
            total, *rest = self._known([lane for each in values for lane in each])
            if operation.flags or not rest:
                raise Unsupported("a reduction with flags or of one lane")
            self.approximate = True  # no rule gives the NaN of each step
            for lane in rest:
                total = floats.apply(self, step, results[0], results * 2, [total, lane])
            return [total]
        if name == "select":
            conditions = self._known(values[0]) * (len(results) // len(values[0]))
            rows = zip(conditions, *values[1:], strict=True)
            return self._chosen(instruction, [c if c is POISON else a if c else b for c, a, b in rows])
        if name == "freeze":
            return [self.arbitrary(k) if x is POISON else x for k, x in zip(results, values[0], strict=True)]
        if name == "bitcast":
            return self._canonical(results, _bitcast(kinds[0], self._known(values[0]), results))
        if name == "assume":
            if values[0] != [1]:
                raise Undefined
            return []
        if name == "get.rounding":
            return [_MODE_NUMBERS.index(self.mode)]
        if name == "set.rounding" and self.is_strict:
            if values[0][0] not in range(4):
                raise Inconclusive
            self.mode = _MODE_NUMBERS[values[0][0]]
            return []
        return _rearranged(instruction, results, values)


def _bitcast(kind, lanes, results):
    width, size = width_of(kind), width_of(results[0])
    bits = sum(bits_of(kind, x) << n * width for n, x in enumerate(lanes) if x is not POISON)
    poison = sum(2**width - 1 << n * width for n, x in enumerate(lanes) if x is POISON)
    return [POISON if (poison >> n * size) % 2**size else (bits >> n * size) % 2**size for n in range(len(results))]


def _rearranged(instruction, results, values):
    name, first = instruction.opcode, values[0] if values else []
    if name in ("extractelement", "insertelement"):
        if (place := values[-1][0]) not in range(len(first)):
            return [POISON] * len(results)
        return [first[place]] if name == "extractelement" else [*first[:place], *values[1], *first[place + 1 :]]
    if name == "shufflevector":
        both = first + values[1]
        return [both[each] if each in range(len(both)) else POISON for each in values[2]]
    if name not in ("extractvalue", "insertvalue"):
        raise Unsupported(operation_of(instruction)[0].name)
    start, type_ = 0, instruction.operands[0].type
    for index in instruction.indices:
        parts = type_.fields if isinstance(type_, StructType) else [type_.element] * type_.count
        start, type_ = start + sum(len(lane_types(each)) for each in parts[:index]), parts[index]
    end = start + len(lane_types(type_))
    return first[start:end] if name == "extractvalue" else first[:start] + values[1] + first[end:]
