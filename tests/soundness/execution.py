"""One run of a function in one world, under one sequence of choices. Only the reader is shared with llfp.

Where a run cannot be exact it errs towards allowing the transformation: the source may do more than it really can,
the target less. It then calls itself `approximate`. Where it cannot even do that it is `Inconclusive`.
"""

from functools import lru_cache
from typing import NamedTuple

from soundness import callees, extensions, floats, integers, libraries, pointers, promises
from soundness.callees import Stop, Unwind
from soundness.floats import Operation
from soundness.lanes import (
    POINTER,
    POISON,
    UNDEF,
    Inconclusive,
    Loose,
    Pointer,
    Undefined,
    Unsupported,
    bits_of,
    in_classes,
    is_infinite,
    is_nan,
    lane_types,
    width_of,
)  # fmt: skip
from soundness.layout import layout_for
from soundness.memory import NULL, Memory, is_aligned, is_inside
from soundness.processor import ALL_FLAGS, DIVIDE_BY_ZERO, INEXACT, INVALID, OVERFLOW, UNDERFLOW, Format
from soundness.promises import WRITE

from llfp.ir import intrinsic_name
from llfp.ir.model import REWRITE_FLAGS, Aggregate, ConstantExpression, Global, Keyword, Local, Scalar, Splat, Verbatim
from llfp.ir.reader.module import parse_type
from llfp.ir.types import StructType

_REDUCTIONS = {"fadd": "fadd", "fmul": "fmul", "fminimum": "minimum", "fmaximum": "maximum"}
_REDUCTIONS |= {name: name for name in ("add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax")}
_ARITIES = {"pow": 2, "atan2": 2, "copysign": 2, "fmod": 2, "fma": 3}
_C_FUNCTIONS = {
    name + suffix: ({"fmod": "frem"}.get(name, name), [type_] * (1 + _ARITIES.get(name, 1)))
    for name in (*floats.LIBRARY, *floats.ROUNDINGS, *_ARITIES, "sqrt", "fabs")
    for suffix, type_ in (("f", "float"), ("", "double"))
}
_ROUNDING_OPERATIONS = {"fadd", "fsub", "fmul", "fdiv", "vector.reduce.fadd", "vector.reduce.fmul"}
_MAX_BLOCKS, _MAX_DEPTH = 150, 40
_EDOM, _ERANGE = 33, 34


class Event(NamedTuple):
    """Something that the world sees: a call that prints, a volatile access, and last the end of the run."""

    what: object
    lanes: list
    data: list
    mode: str
    must: int
    may: int


@lru_cache(maxsize=4096)
def operation_of(instruction):
    """What an instruction does, however it is spelled; its operands without the metadata; their kinds; its own."""
    operands = [each for each in instruction.operands if not isinstance(each, Verbatim)]
    name, fields = instruction.opcode, {"predicate": instruction.predicate}
    if instruction.call:
        callee = instruction.callee_name or ""
        if callee.startswith("llvm."):
            name = intrinsic_name(callee).removeprefix("llvm.").removeprefix("experimental.constrained.")
        elif callee in _C_FUNCTIONS and _C_FUNCTIONS[callee][1] == [str(e.type) for e in (instruction, *operands)]:
            name = _C_FUNCTIONS[callee][0]
        elif callee in libraries.VARIANTS:
            name = libraries.BY_LANES
        elif f"@{callee}" in callees.KNOWN:
            name = f"@{callee}"
        for word in (each.text[2:-1] for each in instruction.operands if isinstance(each, Verbatim)):
            kind, _, value = word.rpartition(".")
            fields[{"round": "rounding", "fpexcept": "exceptions"}.get(kind, "predicate")] = value
    kinds = [(lane_types(each.type) or [None])[0] for each in operands]
    return Operation(name, instruction.flags, **fields), operands, kinds, lane_types(instruction.type)


@lru_cache(maxsize=256)
def _outline(function):
    """The phis, the body and the terminator of each block; the locals that start dead; the flags of its attributes."""
    blocks = {}
    for block in function.blocks:
        count = sum(each.opcode == "phi" for each in block.instructions)
        blocks[block.name] = block.instructions[:count], block.instructions[count:-1], block.instructions[-1]
    starts = [each for each in function.instructions() if (each.callee_name or "").startswith("llvm.lifetime.start")]
    flags = frozenset(flag for name, flag in promises.AS_FLAGS.items() if function.attributes.get(name) == "true")
    return blocks, {getattr(each.operands[-1], "name", None) for each in starts}, flags


def own_abi(function):
    return list(map(promises.abi_of, (function.return_attributes, *(each.attributes for each in function.parameters))))


def _abi(call, declared):
    """How the result and each argument are passed, by the words of the call and of the declaration together."""
    theirs = [declared.return_attributes, *(each.attributes for each in declared.parameters)] if declared else []
    ours = [call.return_attributes, *call.argument_attributes]
    return [promises.abi_of(each, *theirs[n : n + 1]) for n, each in enumerate(ours)]


class Run:
    """`gained` holds the instructions that have a licence which the source lacks: they use it, and are an ulp off."""

    def __init__(self, function, world, is_source, script=(), is_licensed=False, gained=()):
        self.function, self.module, self.world, self.is_source = function, function.module, world, is_source
        self.is_strict, self.is_licensed, self._gained = "strictfp" in world.source.attributes, is_licensed, gained
        self.mode, self.must, self.may = world.mode, 0, 0
        self.memory, self.events, self.calls, self.steps = Memory(self), [], [], 0
        self.approximate = self.is_undefined = self.used_licence = False
        self.is_exact = True  # all arithmetic was exact, on short numbers
        self.is_ordinary = True  # no result was far from 1
        self._script, self._choices, self._raised = script, [], 0
        self._values, self._blocks, self._flags = {}, 0, frozenset()

    @property
    def layout(self):
        return layout_for(self.module.triple, self.module.data_layout)

    def _type(self, text):
        return parse_type(text, self.module, self.function.span)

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
        self._raised |= raised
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
        if self._flags and self.is_source:  # It is not written down which instructions the attributes reach.
            self.approximate = True
            return self._flagged(self._flags, lane_types(value.type), lanes)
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

    def promised(self, attributes, type_, lanes):
        """A value as the attributes of a parameter or a result leave it."""
        if not attributes:
            return lanes
        sizes = [int(attributes.get("dereferenceable", 0))]
        sizes += [self.layout.size(self._type(attributes[name])) for name in ("sret", "byref") if name in attributes]
        is_defined = "noundef" in attributes or any(sizes) or "dereferenceable_or_null" in attributes
        if is_defined and Loose in map(type, lanes):
            raise Undefined
        if attributes.keys() & {"nofpclass", "range", "nonnull", "align"} and "byval" not in attributes:
            kinds = lane_types(type_)
            lanes = [self._filtered(attributes, *each) for each in zip(kinds, lanes, strict=True)]
        if is_defined and POISON in lanes:
            raise Undefined
        if "dereferenceable_or_null" in attributes and lanes[0].address:
            sizes.append(int(attributes["dereferenceable_or_null"]))
        if size := max(sizes):
            if lanes[0].object is pointers.WILD or lanes[0].object in self.memory.dead:
                raise Inconclusive
            if not is_inside(lanes[0], size) or lanes[0].object in self.memory.freed:
                raise Undefined
            self.memory.pinned.add(lanes[0].object)
        if "sret" in attributes and not is_aligned(lanes[0], self.layout.shape(self._type(attributes["sret"]))[1]):
            raise Inconclusive
        return lanes

    def _filtered(self, attributes, kind, lane):
        if type(lane) is Loose:
            self.approximate = True
            return POISON if self.is_source else lane
        if lane is POISON:
            return lane
        if kind is POINTER:
            if "nonnull" in attributes and lane.object.depth is not None and not is_inside(lane, 0):
                raise Inconclusive
            holds = is_aligned(lane, int(attributes.get("align", 1))) and ("nonnull" not in attributes or lane.address)
        elif isinstance(kind, Format):
            holds = not in_classes(kind, lane, promises.class_mask(attributes["nofpclass"]))
        else:
            holds = any((lane - a) % 2**kind < (b - a) % 2**kind for a, b in promises.ranges(attributes["range"]))
        return lane if holds else POISON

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
            result = self._activate(function, None, arguments, lambda values: self._body(function, values))
            self.show("return", list(map(bits_of, lane_types(function.return_type), result)))
        except (Stop, Unwind) as end:
            self.show(type(end).__name__.lower())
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

    def _activate(self, declared, instruction, values, body):
        """Give the arguments to `body` in a new frame, with what the declaration and the call promise."""
        call, memory = instruction and instruction.call, self.memory
        holders = [each for each in (call, declared) if each]
        types = [each.type for each in (operation_of(instruction)[1] if call else declared.parameters)]
        lists = [call.argument_attributes] if call else []
        lists += [[each.attributes for each in declared.parameters]] if declared else []
        if len(memory.frames) > _MAX_DEPTH:
            raise Inconclusive
        values, own, copies = (
            list(values),
            [[each[n] for each in lists if n < len(each)] for n in range(len(types))],
            {},
        )
        for n, type_ in enumerate(types):
            for attributes in own[n]:
                values[n] = self.promised(attributes, type_, values[n])
            if copied := next((each for each in own[n] if "byval" in each), None):
                align = int(copied.get("align", 1))
                if "align" not in copied and any("align" in each for each in own[n]):
                    raise Inconclusive  # the slot's alignment is then the target machine's choice
                copies[n] = memory.read(values[n][0], self.layout.size(self._type(copied["byval"])), align), align
                sizes = (int(v) for each in own[n] for name, v in each.items() if name.startswith("dereferenceable"))
                if max(sizes, default=0) > len(copies[n][0]):
                    raise Inconclusive  # it may speak of the caller's pointer, or of the copy
        frame = memory.enter([each.attributes for each in holders], bool(call and call.tail in ("tail", "musttail")))
        for n, (data, align) in copies.items():
            values[n] = [memory.allocate(len(data), align)]
            memory.cells[values[n][0].object], values[n][0].object.is_byval = dict(enumerate(data)), True
        for n, lanes in enumerate(values):
            if len(lanes) == 1 and isinstance(lanes[0], Pointer):
                values[n] = [frame.tagged(lanes[0], own[n] or [{}])]
        for n, lanes in enumerate(values):
            if len(lanes) == 1 and isinstance(lanes[0], Pointer):
                for size in (int(each.get("dereferenceable", 0)) for each in own[n] if "writable" in each):
                    pointers.write_back(self, values[n][0], size)
            elif self.is_source and any("initializes" in each for each in own[n]):
                raise Inconclusive  # LangRef does not say what it promises of a poison pointer
        try:
            result = body(values)
        except (Stop, Unwind) as end:
            if frame.has("willreturn" if isinstance(end, Stop) else "nounwind"):
                raise Undefined from None
            if isinstance(end, Stop):
                memory.frames.pop()
            else:
                memory.leave([], returns=False)
            raise
        if frame.has("noreturn"):
            raise Undefined
        memory.leave(result)
        for lanes, attributes in zip(values, own, strict=True):
            if any("returned" in each for each in attributes) and lanes != result:
                is_sure = all(type(each) is int for each in (*lanes, *result))
                raise Undefined if is_sure else Inconclusive
        for holder in reversed(holders):
            result = self.promised(holder.return_attributes, instruction.type if call else declared.return_type, result)
        return result

    def _body(self, function, arguments):
        saved = self.function, self._values, self._flags
        blocks, _, self._flags = _outline(function)
        self.function, previous, label = function, None, function.blocks[0].name
        values = self._values = {each.name: lanes for each, lanes in zip(function.parameters, arguments, strict=False)}
        while (count := self._blocks + 1) < _MAX_BLOCKS:
            self._blocks, (phis, body, last) = count, blocks[label]
            self.steps += len(body) + 1
            values |= {
                each.name: self._flagged(
                    each.flags, lane_types(each.type), self.value(each.operands[each.labels.index(previous)])
                )
                for each in phis
            }
            for instruction in body:
                values[instruction.name] = self._step(instruction)
            if last.opcode == "ret":
                result = self.value(last.operands[0]) if last.operands else []
                self.function, self._values, self._flags = saved
                return result
            previous, label = label, self._successor(last)
        raise Inconclusive

    def _successor(self, last):
        if last.opcode not in ("br", "switch", "unreachable"):
            raise Unsupported(last.opcode)
        values = [self.value(each)[0] for each in last.operands]
        if last.opcode == "unreachable" or (values and not isinstance(values[0], int)):
            raise Undefined
        if last.opcode == "br":
            return last.labels[values == [0]]
        return last.labels[values.index(values[0], 1) if values[0] in values[1:] else 0]

    def _flagged(self, flags, kinds, lanes):
        if not flags:
            return lanes
        pairs = zip(kinds, lanes, strict=True)
        return [floats.flagged(self, flags, f, self.known(f, [x])[0]) if isinstance(f, Format) else x for f, x in pairs]

    def _step(self, instruction):
        operation, operands, _, _ = operation_of(instruction)
        values = [self.value(each) for each in operands]
        result = (self._call if instruction.call else self._evaluate)(instruction, operation, values)
        if instruction.metadata:
            result = self.promised(promises.as_attributes(self.module, instruction.metadata), instruction.type, result)
        return result

    def _call(self, instruction, operation, values):
        call, name = instruction.call, instruction.callee_name
        if call.bundles:
            raise Unsupported("an operand bundle")
        if not name:
            if not isinstance(address := self.value(call.callee)[0], Pointer) or not address.address:
                raise Undefined
            name = address.object.name.removeprefix("@") if address.object.size == 0 else hex(address.address)
        is_intrinsic = name.startswith("llvm.")
        declared = None if is_intrinsic else self.module.functions.get(name)
        convention = promises.convention_of(call.convention)
        if declared and convention != promises.convention_of(declared.qualifiers):
            raise Undefined
        if declared and (declared.is_definition or not declared.variadic):
            types = [declared.return_type, *(each.type for each in declared.parameters)]
            if types != [each.type for each in (instruction, *instruction.operands)]:
                raise Inconclusive
        attributes = call.attributes | (declared.attributes if declared else {})
        is_builtin = is_intrinsic or not ("nobuiltin" in attributes or '"no-builtins"' in self.function.attributes)
        is_defined = declared and declared.is_definition

        def body(values):
            if is_defined:
                if declared.linkage in ("weak", "linkonce") or _abi(call, None) != own_abi(declared):
                    raise Inconclusive
                return self._body(declared, values)
            if is_builtin and operation.name in callees.KNOWN:
                return callees.KNOWN[operation.name](self, *values) or []
            if is_builtin and operation.name != "call":
                sets_errno = not is_intrinsic and operation.name != libraries.BY_LANES
                return (self._library if sets_errno else self._evaluate)(instruction, operation, values)
            if is_builtin and callees.is_in_c_library(name):
                raise Unsupported(f"@{name}")
            return callees.call_unknown(self, name, instruction, values, (convention, _abi(call, declared)))

        if is_intrinsic and not (call.attributes or call.return_attributes or any(call.argument_attributes)):
            return body(values)
        if operation.name != "call":
            return self._activate(declared, instruction, values, body)
        # The value flags of an unknown or defined callee look at its arguments and its result, and spoil the result.
        pairs = zip(instruction.operands, values, strict=True)
        flagged = [self._flagged(instruction.flags, lane_types(each.type), lanes) for each, lanes in pairs]
        lanes = [list(zip(*each, strict=True)) for each in zip(values, flagged, strict=True)]
        result = self._activate(declared, instruction, [[x if y is POISON else y for x, y in e] for e in lanes], body)
        if any(y is POISON and x is not POISON for each in lanes for x, y in each):
            return [POISON] * len(result)
        return self._flagged(instruction.flags, lane_types(instruction.type), result)

    def _library(self, instruction, operation, values):
        self._raised, self.approximate = 0, True
        if self.is_strict:
            raise Inconclusive
        result = self._evaluate(instruction, operation, values)
        f, raised = lane_types(instruction.type)[0], self._raised
        if operation.name in ("fabs", "copysign", *floats.ROUNDINGS):
            return result
        has_nan = any(isinstance(x, int) and is_nan(f, x) for (x,) in values)
        if (
            result == [POISON]
            or raised & UNDERFLOW
            or (raised & ~INEXACT and (has_nan or operation.flags or self._flags))
        ):
            callees.set_errno(self, None)
        elif raised & (INVALID | OVERFLOW | DIVIDE_BY_ZERO):
            callees.set_errno(self, _EDOM if raised & INVALID else _ERANGE)
        return result

    def _arithmetic(self, instruction, operation, to, kinds, row):
        if (
            self.is_source
            and self.is_licensed
            and (operation.flags & REWRITE_FLAGS or "fpmath" in instruction.metadata)
        ):
            self.used_licence = self.approximate = True
            if operation.flags & REWRITE_FLAGS - {"contract"}:
                operation = operation._replace(flags=operation.flags | {"nsz"})
        if self._flags and operation.name in (*_ROUNDING_OPERATIONS, "fcmp", *floats.EXTREMES):
            operation, self.approximate = operation._replace(flags=operation.flags | self._flags), True
        lane = floats.apply(self, operation, to, kinds, row)
        if instruction in self._gained and operation.name in _ROUNDING_OPERATIONS and isinstance(lane, int):
            self.approximate = True
            return lane ^ (to.least_normal < lane & ~to.sign < to.infinity)
        return POISON if "nneg" in operation.flags and row[0] is not POISON and row[0] >> kinds[0] - 1 else lane

    def _integer(self, instruction, name, to, width, row):
        if self.is_source and len(row) == 2 and not instruction.flags and Loose in map(type, row):
            self.approximate = True
            if (lane := integers.partly(name, width, *row)) is not None:
                return lane
        lane = integers.integer(name, instruction, to, width, self.known(width, row))
        return pointers.with_origin(name, lane, row)

    def _evaluate(self, instruction, operation, values):
        name, (_, _, kinds, results) = operation.name, operation_of(instruction)
        for table in extensions.TABLES:
            if name in table and (result := table[name](self, instruction, operation, *values)) is not None:
                return result
        if name in pointers.INSTRUCTIONS and (name != "icmp" or kinds[0] is POINTER):
            result = pointers.INSTRUCTIONS[name](self, instruction, *values)
            if name == "alloca" and instruction.name in _outline(self.function)[1]:
                self.memory.dead.add(result[0].object)
            return result
        if name in integers.OPERATIONS and isinstance(kinds[0], int):
            rows = zip(*(each * (len(results) // len(each)) for each in values), strict=True)
            return [self._integer(instruction, name, results[0], kinds[0], row) for row in rows]
        if name in floats.OPERATIONS:
            columns = (self.known(k, each) * (len(results) // len(each)) for k, each in zip(kinds, values, strict=True))
            return [
                self._arithmetic(instruction, operation, results[0], kinds, row) for row in zip(*columns, strict=True)
            ]
        if name.startswith("vector.reduce.") and (step := _REDUCTIONS.get(name.removeprefix("vector.reduce."))):
            total, *rest = self.known(results[0], [lane for each in values for lane in each])
            if (operation.flags and not self.is_licensed and instruction not in self._gained) or not rest:
                raise Unsupported("a reduction with flags or of one lane")
            self.approximate = True  # no rule gives the NaN of each step
            for lane in rest:
                if step in integers.OPERATIONS:
                    total = integers.integer(step, instruction, results[0], results[0], [total, lane])
                else:
                    total = self._arithmetic(
                        instruction, operation._replace(name=step), results[0], results * 2, [total, lane]
                    )
            return [total]
        if name == "select":
            conditions = self.known(1, values[0]) * (len(results) // len(values[0]))
            rows = zip(conditions, *values[1:], strict=True)
            return self._flagged(instruction.flags, results, [c if c is POISON else a if c else b for c, a, b in rows])
        if name == "freeze":
            pairs = zip(results, values[0], strict=True)
            return [self.arbitrary(kind) if x is POISON or x is UNDEF else x for kind, x in pairs]
        if name == "bitcast":
            if kinds[0] is POINTER or all(each is UNDEF for each in values[0]):
                return values[0] if kinds[0] is POINTER else [UNDEF] * len(results)
            if len(results) != len(values[0]):
                self.layout  # noqa: B018 - refuses big-endian targets
            return self.canonical(results, _bitcast(kinds[0], self.known(kinds[0], values[0]), results))
        if name in ("extractelement", "insertelement"):
            values[-1] = self.known(kinds[-1], values[-1])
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
