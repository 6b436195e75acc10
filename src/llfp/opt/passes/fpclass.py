"""The passes `lower-fpclass` and `raise-fpclass`."""

from __future__ import annotations

from dataclasses import replace
from functools import cache, cached_property, partial, reduce
from itertools import groupby

from llfp.analysis import segments
from llfp.analysis.classes import Classes
from llfp.analysis.conditions import flushing, tested_mask
from llfp.analysis.evaluation import evaluator_for
from llfp.analysis.segments import COUNT, EVERY, SIGN_CLEAR, SIGN_SET, Interval, Test, segments_of
from llfp.ieee.formats import ALL, DOUBLE, DOUBLE_DOUBLE, FLOAT, INF, NORM, QNAN, QUAD, SNAN, SUB, X87, ZERO, Format
from llfp.ir.analysis.constants import format_of, shaped_like, uniform, uniform_bits, uniform_float
from llfp.ir.analysis.definitions import Definitions
from llfp.ir.analysis.fast_math import spelled
from llfp.ir.analysis.operations import PROPOSED, FloatOperation, decode, is_strict, operations
from llfp.ir.analysis.uses import names_read, result_of
from llfp.ir.layout import layout_of
from llfp.ir.model import Function, Instruction, Local, Value
from llfp.ir.spelling import print_value
from llfp.ir.types import I1, IntType, VectorType
from llfp.opt.context import Context
from llfp.opt.editor import Editor
from llfp.semantics.float.arithmetic import FCMP_PREDICATES

FORMS = ("auto", "integer")
_ANSWERED_CLASSES = (SNAN, QNAN, INF, NORM, SUB, ZERO)
"""In the order of the arguments of `llvm.fpclassify`."""


@cache
def _comparisons(f: Format, flushes: tuple[bool, ...]) -> dict[int, tuple[bool, str, int]]:
    """For each set of segments that one `fcmp` tests: whether it takes the magnitude, its predicate and constant."""
    found: dict[int, tuple[bool, str, int]] = {}
    for of_magnitude in (False, True):
        for limit in (0, f.infinity, f.infinity | f.sign_bit, f.least_normal, f.least_normal | f.sign_bit):
            for predicate in FCMP_PREDICATES[1:-1]:
                test = segments.compare_test(f, predicate, ((limit, limit),), flushes)
                test = Test(*map(segments.before_fabs, test)) if of_magnitude else test
                if test.mask is not None:
                    found.setdefault(test.if_true, (of_magnitude, predicate, limit))
    return found


def _runs(f: Format, wanted: int, count: int) -> list[Interval]:
    """The ranges of bit patterns that make up some of the first `count` segments. The last may wrap around."""
    bounds, runs = segments.bounds(f), []
    for is_wanted, places in groupby(range(count), lambda place: wanted >> place & 1):
        if is_wanted:
            covered = list(places)
            runs.append((bounds[covered[0]][0], bounds[covered[-1]][1]))
    if len(runs) > 1 and wanted & 1 and wanted >> count - 1 & 1:
        runs = [*runs[1:-1], (runs[-1][0], runs[0][1])]
    return runs


class _Tester:
    """Emits tests of one value, which share its bits."""

    def __init__(self, lowering: _Lowering, x: Value) -> None:
        f = format_of(x.type)
        assert f
        self.lowering, self.editor, self.given, self.format = lowering, lowering.editor, x, f

    @cached_property
    def x(self) -> Value:
        """The value, frozen if it may be undef."""
        is_fixed = self.lowering.definitions.is_fixed(self.given)
        return self.given if is_fixed else self.editor.emit("freeze", self.given.type, self.given)

    def _resized(self, value: Value, width: int) -> Value:
        return self.editor.emit("trunc", shaped_like(value.type, IntType(width)), value)

    @cached_property
    def stored(self) -> Value:
        """The bits, and of a `ppc_fp128` those of its larger double."""
        editor, f = self.editor, self.format
        bits = editor.emit("bitcast", shaped_like(self.x.type, IntType(f.stored_width)), self.x)
        if f is not DOUBLE_DOUBLE:
            return bits
        module = editor.function.module
        is_high = layout_of(module).big_endian or module.triple.startswith(("powerpc-", "powerpc64-"))
        return self._resized(editor.integer("lshr", bits, 64) if is_high else bits, 64)

    @cached_property
    def bits(self) -> Value:
        """In interchange layout. As on the x87, a pseudo-denormal is its number and other odd encodings signal."""
        if self.format is not X87:
            return self.stored
        editor, stored, integer_bit = self.editor, self.stored, X87.least_normal
        top = editor.integer("and", editor.integer("lshr", stored, 1), -integer_bit)
        is_tiny = editor.compare("eq", editor.integer("and", top, X87.infinity), 0)
        is_odd = editor.compare("eq", editor.integer("and", stored, integer_bit), 0)
        odd = editor.integer("or", top, X87.infinity | 1)
        normal = editor.select(is_odd, odd, editor.integer("or", top, editor.integer("and", stored, integer_bit - 1)))
        tiny = editor.integer("or", top, editor.integer("and", stored, 2 * integer_bit - 1))
        return self._resized(editor.select(is_tiny, tiny, normal), X87.width)

    @cached_property
    def magnitude(self) -> Value:
        return self.editor.integer("and", self.bits, self.format.sign_bit - 1)

    def test(self, wanted: int) -> Value:
        """Whether the value is in one of the segments."""
        lowering, f, result = self.lowering, self.format, shaped_like(self.given.type, I1)
        if wanted in (0, EVERY):
            return uniform(result, wanted & 1)
        if lowering.has_data_class and f in (FLOAT, DOUBLE, QUAD) and not isinstance(result, VectorType):
            mask = sum(bit for place, bit in enumerate(segments.DATA_CLASS_BITS) if wanted >> place & 1)
            found = self.editor.operation(FloatOperation("s390.tdc", IntType(32), [self.x, uniform(IntType(64), mask)]))
            return self.editor.compare("ne", found, 0)
        forms = _comparisons(f, flushing(lowering.evaluator, self.given)) if f is not DOUBLE_DOUBLE else {}
        if lowering.may_compare and wanted in forms:
            of_magnitude, predicate, limit = forms[wanted]
            x = self.editor.operation(FloatOperation("fabs", self.x.type, [self.x])) if of_magnitude else self.x
            return self.editor.emit("fcmp", result, x, uniform_float(x.type, limit), predicate=predicate)
        return self.editor.compare("slt", self.stored, 0) if wanted == SIGN_SET else self._by_bits(wanted)

    def _by_bits(self, wanted: int) -> Value:
        f, both_signs = self.format, wanted & wanted >> 6 & SIGN_CLEAR
        signed = _runs(f, wanted, COUNT)
        unsigned, rest = _runs(f, both_signs, 6), _runs(f, wanted & ~segments.before_fabs(both_signs), COUNT)
        if len(signed) <= len(unsigned) + len(rest):
            unsigned, rest = [], signed
        tests = [self._within(self.magnitude, run, f.sign_bit - 1) for run in unsigned]
        tests += [self._within(self.bits, run, 2 * f.sign_bit - 1) for run in rest]
        return reduce(partial(self.editor.integer, "or"), tests)

    def _within(self, bits: Value, run: Interval, top: int) -> Local:
        editor, (low, high) = self.editor, run
        if low == high:
            return editor.compare("eq", bits, low)
        if low == high + 2:
            return editor.compare("ne", bits, high + 1)
        if high == top:
            return editor.compare("ugt", bits, low - 1)
        return editor.compare("ult", editor.integer("sub", bits, low) if low else bits, high + 1 - low)


class _Lowering:
    def __init__(self, function: Function, context: Context) -> None:
        self.editor, self.definitions = Editor(function), Definitions(function)
        self.evaluator = evaluator_for(function, context.rules)
        is_free = context.fpclass_as == "auto"
        self.has_data_class = is_free and function.module.triple.startswith(("s390x", "systemz"))
        self.may_compare = is_free and not is_strict(function)

    def lowered(self, op: FloatOperation) -> Value:
        if op.name != "fpclassify":
            wanted = SIGN_SET if op.name == "signbit" else segments_of(tested_mask(op) or 0)
            return _Tester(self, op.operands[0]).test(wanted)
        tester, by_answer = _Tester(self, op.operands[-1]), dict[Value, int]()
        for answer, classes in zip(op.operands, _ANSWERED_CLASSES, strict=False):
            answer = answer if answer.type == op.type else uniform(op.type, uniform_bits(answer) or 0)
            by_answer[answer] = by_answer.get(answer, 0) | classes
        result = next(answer for answer, classes in by_answer.items() if classes & NORM)
        for answer, classes in by_answer.items():
            if not classes & NORM:
                result = self.editor.select(tester.test(segments_of(classes)), answer, result)
        return result


def _can_lower(op: FloatOperation) -> bool:
    if op.name == "fpclassify":
        return all(each.type == op.type or uniform_bits(each) is not None for each in op.operands[:-1])
    return op.name == "signbit" or tested_mask(op) is not None


def lower_fpclass(function: Function, context: Context) -> bool:
    found = [each for each in operations(function, PROPOSED | {"is.fpclass"}) if _can_lower(each[1])]
    if not found:
        return False
    lowering = _Lowering(function, context)
    for instruction, op in found:
        context.remark(function, instruction, "lower_fpclass", "is lowered")
        lowering.editor.expand(instruction, partial(lowering.lowered, op))
    lowering.editor.finish()
    return True


def _as_class_test(analysis: Classes, instruction: Instruction) -> tuple[Value, int] | None:
    """The value and the mask of the `is.fpclass` that may stand for the instruction."""
    tests = analysis.conditions.of(result_of(instruction))
    exact = [(value, mask) for value, test in tests.items() if (mask := test.mask) not in (None, 0, ALL)]
    if not exact:
        return None
    op = decode(instruction)
    if op and op.is_strict and not analysis.evaluator.is_silent(replace(op, type=I1), analysis.operands_of(op)):
        return None
    value, mask = exact[-1]
    return value, mask or 0


def raise_fpclass(function: Function, context: Context) -> bool:
    analysis, editor = Classes(function, context.rules), Editor(function)
    found = {each: test for each in analysis.walk() if each.name and (test := _as_class_test(analysis, each))}
    # A part of a larger test needs no raising of its own.
    needed = {name for each in function.instructions() if each not in found for name in names_read(each)}
    changed = False
    for instruction, (value, mask) in found.items():
        op = decode(instruction)
        raised = FloatOperation("is.fpclass", instruction.type, [value, uniform(IntType(32), mask)])
        if (instruction.name in needed or (op and op.is_strict)) and op != raised:
            context.remark(function, instruction, "raise_fpclass", f"tests {print_value(value)} for {spelled(mask)}")
            editor.expand(instruction, partial(editor.operation, raised))
            changed = True
    editor.finish()
    return changed
