"""Tests for NaN and infinity, and those constants, where `nnan`, `ninf` or `nofpclass` rules the values out."""

import re
from collections.abc import Iterator

from llfp.analysis.nan_tests import combined_nan_tests
from llfp.analysis.segments import Test, classes_of
from llfp.ieee.formats import ALL, INF, NAN
from llfp.ir.analysis.calls import argument_attributes, result_attributes
from llfp.ir.analysis.constants import format_of, literal_classes
from llfp.ir.analysis.fast_math import allowed_by, allowed_by_flags, function_flags
from llfp.ir.analysis.operations import CLASSIFIERS, FloatOperation
from llfp.ir.analysis.uses import result_of
from llfp.ir.model import Instruction, Local, Value
from llfp.lint.ssa.body import Hit, SsaBody, magnitude_of

_SPECIAL = NAN | INF
_KEEPS_CLASS = ("fabs", "fneg", "fpext", "fptrunc")
_WORDS = {NAN: "NaN", INF: "infinity", _SPECIAL: "NaN or infinity"}
_FLAGS = {NAN: "nnan", INF: "ninf", _SPECIAL: "nnan and ninf"}
_NAN_MAKER = re.compile(r"nan(?:[fl]|f\d+x?)?")
_EXTREMES_BY_REFERENCE = re.compile(r"_Z(St|NSt3__1)(3min|3max|5clamp)[IB]")


def _kinds(classes: int) -> int:
    return (NAN if classes & NAN else 0) | (INF if classes & INF else 0)


def _allowed_result(body: SsaBody, instruction: Instruction) -> int:
    allowed = allowed_by_flags(instruction.flags)
    for attributes in result_attributes(body.function.module, instruction):
        allowed &= allowed_by(attributes)
    return allowed


class _Promises:
    """The values that are promised, on some path, not to be NaN or not to be infinite."""

    def __init__(self, body: SsaBody) -> None:
        allowed = {each.name: allowed_by(each.attributes) for each in body.function.parameters}
        for each in body.instructions:
            if (each.flags or each.call) and format_of(each.type):
                allowed[each.name or ""] = _allowed_result(body, each)
        self._reached = {
            kind: body.reached_from([name for name, classes in allowed.items() if not classes & kind], _KEEPS_CLASS)
            for kind in (NAN, INF)
        }

    def ruled_out(self, value: Value) -> int:
        return sum(kind for kind, names in self._reached.items() if type(value) is Local and value.name in names)


def erased_tests(body: SsaBody) -> Iterator[Hit]:
    tests = list(_special_tests(body))
    promises = _Promises(body) if tests else None
    everywhere = ALL & ~allowed_by_flags(function_flags(body.function))
    for instruction, value, sought in tests:
        assert promises
        ruled_out = promises.ruled_out(value) | ALL & ~allowed_by_flags(instruction.flags)
        # The back end applies a function's attributes to its tests of floats, but not to those of integers.
        lost = sought & (ruled_out if instruction.opcode == "icmp" else ruled_out | everywhere)
        if lost:
            what = f"this test {'of the bits ' if instruction.opcode == 'icmp' else ''}for {_WORDS[_kinds(sought)]}"
            message = f"{what} can be erased: under {_FLAGS[_kinds(lost)]}, LLVM assumes that there is none"
            yield Hit("erased-inf-test" if lost & INF else "erased-nan-test", instruction, message, value, lost.__and__)


def _special_tests(body: SsaBody) -> Iterator[tuple[Instruction, Value, int]]:
    """Each test that has one answer for all finite values, with its subject and the classes that get the other."""
    yield from ((test.last, each, NAN) for test in combined_nan_tests(body.definitions) for each in test.subject)
    for instruction in body.instructions:
        tests: dict[Local, Test] = {}
        if op := body.operations.get(instruction):
            if op.name in ("fcmp", "fcmps"):
                yield from ((instruction, *each) for each in _indirect_tests(body, op))
                if op.operands[0] == op.operands[1] or any(_is_extreme(each) for each in op.operands):
                    tests = body.conditions.of_operation(op)
            elif op.name == "fpclassify":
                yield instruction, op.operands[6], _SPECIAL
            elif op.name in CLASSIFIERS:
                tests = body.conditions.of_operation(op)
        # Of the tests of bits, LLVM recognises the equalities.
        elif instruction.predicate in ("eq", "ne") and any(map(body.bits_in, instruction.operands)):
            tests = body.conditions.of(result_of(instruction))
        for value, test in list(tests.items())[:1]:
            sought = [classes for side in test if (classes := classes_of(side)) and not classes & ~_SPECIAL]
            if sought:
                yield instruction, value, sought[0]


def _is_extreme(value: Value) -> bool:
    f, magnitude = format_of(value.type), magnitude_of(value)
    return f is not None and magnitude in (f.largest, f.infinity)


def _indirect_tests(body: SsaBody, compare: FloatOperation) -> Iterator[tuple[Value, int]]:
    x, y = compare.operands
    if compare.predicate in ("ord", "uno") and x != y:
        yield from ((each, NAN) for each in (x, y) if type(each) is Local)
    elif compare.predicate[1:] in ("eq", "ne"):
        for zero, other in ((x, y), (y, x)):
            op = body.operation(other, "fsub", "fmul") if magnitude_of(zero) == 0 else None
            if op and op.name == "fsub" and op.operands[0] == op.operands[1]:
                yield op.operands[0], _SPECIAL
            elif op and op.name == "fmul" and 0 in map(magnitude_of, op.operands):
                yield op.operands[magnitude_of(op.operands[0]) == 0], _SPECIAL


def _special_classes(value: Value) -> int:
    return 0 if type(value) is Local else literal_classes(value) & _SPECIAL


def forbidden_constants(body: SsaBody) -> Iterator[Hit]:
    """Each constant where it first meets a promise, be it directly or through variables."""
    seeds: dict[str, list[Value]] = {}
    direct = False
    for each in body.instructions:
        if constants := [operand for operand in each.operands if _special_classes(operand)]:
            direct = True
            op = body.operations.get(each)
            passes = op.name in _KEEPS_CLASS if op else each.opcode in ("phi", "select")
            if passes and (kept := [one for one in constants if not _special_classes(one) & _forbidden(body, each, 0)]):
                seeds[each.name or ""] = kept
        elif each.opcode == "fdiv" and magnitude_of(each.operands[1]) == 0 and each.flags:
            yield from _division_by_zero(each)
        elif each.call and not _allowed_result(body, each) & NAN and _NAN_MAKER.fullmatch(each.callee_name or ""):
            yield Hit("nonfinite-constant", each, "this call makes NaN, which is poison under nnan")
    if not direct:
        return
    reached = body.reached_from(seeds, _KEEPS_CLASS)
    for each in body.instructions:
        if each.opcode == "store":
            yield from _compared_by_reference(body, each)
        for place, operand in enumerate(each.operands):
            if type(operand) is not Local:
                constants = [operand] if _special_classes(operand) else []
            else:
                constants = seeds[reached[operand.name]] if operand.name in reached else []
            for constant in constants if each.opcode == "ret" else constants[:1]:
                if lost := _special_classes(constant) & _forbidden(body, each, place):
                    yield from _constant_hit(body, each, operand, constant, _kinds(lost))


def _compared_by_reference(body: SsaBody, store: Instruction) -> Iterator[Hit]:
    """`best = INFINITY; ... best = std::min(best, x)`, where the variable has to stay in memory."""
    kind = _kinds(_special_classes(store.operands[0]))
    if kind in (NAN, INF) and not kind & allowed_by_flags(function_flags(body.function)):
        for user in body.users(store.operands[1]):
            if _EXTREMES_BY_REFERENCE.match(user.callee_name or ""):
                message = f"{_WORDS[kind]} ({{there}}) is compared here, and under {_FLAGS[kind]} that gives poison"
                origin = body.origin(store.operands[0])
                if not (origin and origin.call):  # A call that returns it is reported already.
                    yield Hit("nonfinite-constant", user, message, related=store)


def _division_by_zero(division: Instruction) -> Iterator[Hit]:
    numerator = magnitude_of(division.operands[0])
    kind = NAN if numerator == 0 else INF
    if numerator is not None and not allowed_by_flags(division.flags) & kind:
        message = f"this division makes {_WORDS[kind]}, which is poison under {_FLAGS[kind]}"
        yield Hit("nonfinite-constant", division, message)


def _forbidden(body: SsaBody, instruction: Instruction, place: int) -> int:
    allowed = allowed_by_flags(instruction.flags)
    if instruction.opcode == "ret":
        allowed = allowed_by(body.function.return_attributes)
    for attributes in argument_attributes(body.function.module, instruction, place):
        allowed &= allowed_by(attributes)
    return ALL & ~allowed


def _constant_hit(body: SsaBody, use: Instruction, operand: Value, constant: Value, kind: int) -> Iterator[Hit]:
    origin, word, flags = body.origin(constant), _WORDS[kind], _FLAGS[kind]
    if origin and origin.call and not _allowed_result(body, origin) & kind:
        return  # It is poison already, and is reported where the function returns it.
    if use.opcode == "ret":
        message = f"the function returns {word}, which under {flags} is poison"
        yield Hit("nonfinite-constant", origin or use, message, concerns_caller=True)
        return
    role = "an argument" if use.call and use not in body.operations else "an operand"
    message = f"{word}{' ({there})' if origin else ''} is {role} here, and under {flags} that gives poison"
    yield Hit("nonfinite-constant", use, message, operand, kind.__and__ if type(operand) is Local else None, origin)
