"""Code that depends on the sign of a zero under `nsz`, or on the bits of a NaN that arithmetic made."""

from collections.abc import Iterator

from llfp.analysis.conditions import tested_mask
from llfp.analysis.segments import classes_of, segments_of
from llfp.ieee.formats import INF, NAN, NEGATIVE, NZERO, QNAN, SNAN, ZERO
from llfp.ir.analysis.constants import format_of, uniform_bits, width_of
from llfp.ir.analysis.fast_math import function_flags
from llfp.ir.analysis.operations import BITWISE, FloatOperation
from llfp.ir.analysis.uses import result_of
from llfp.ir.model import Instruction, Local, Scalar, Value
from llfp.lint.ssa.body import Bits, Hit, SsaBody, constant_of, magnitude_of, math_function

_FREE_SIGN = "but under nsz a zero may have either sign"
_COMPLEX_PARTS = ("add.r", "add.i", "mul_", "mul.rl", "mul.il", "mul.rr", "mul.ir")
"""Clang's names for the steps of complex arithmetic, whose zeros the user did not write."""
_QUIET, _NANS = segments_of(QNAN), segments_of(NAN)


class Only:
    """Whether a value has these classes and no others."""

    def __init__(self, classes: int) -> None:
        self._classes = classes

    def __call__(self, found: int) -> bool:
        return bool(found) and not found & ~self._classes


def _sign_bit(bits: Bits) -> int:
    return 1 << bits.format.stored_width - 1


def _sign_read(body: SsaBody, instruction: Instruction) -> Value | None:
    """The float whose sign bit, and nothing else, is read here."""
    if op := body.operations.get(instruction):
        return op.operands[0] if op.name == "signbit" else None
    if not (body.bits and instruction.operands and (bits := body.bits_in(instruction.operands[0]))):
        return None
    if instruction.opcode == "icmp":
        width, other = width_of(instruction.operands[0].type), uniform_bits(instruction.operands[1])
        is_on_top = bits.shift + width == bits.format.stored_width and bits.kept > _sign_bit(bits)
        reads = (instruction.predicate, other) in (("slt", 0), ("sge", 0), ("sgt", (1 << width) - 1))
        return bits.source if is_on_top and reads and not _is_sign_of_infinity(body, instruction) else None
    after = body.bits_in(result_of(instruction))
    return bits.source if after and after.kept == _sign_bit(bits) != bits.kept else None


def _is_sign_of_infinity(body: SsaBody, test: Instruction) -> bool:
    """Glibc's `isinf` is `|x| == inf ? (signbit(x) ? -1 : 1) : 0`, with both arms computed."""
    for _ in range(2):
        users = body.users(result_of(test))
        if len(users) != 1 or users[0].opcode != "select":
            return False
        test = users[0]
    return any(classes_of(each.if_true) == INF for each in body.conditions.of(test.operands[0]).values())


def signed_zeros(body: SsaBody) -> Iterator[Hit]:
    flagged = [each for each in body.instructions if "nsz" in each.flags]
    everywhere = "nsz" in function_flags(body.function)
    if not (flagged or everywhere):
        return
    seeds = [each.name or "" for each in flagged if format_of(each.type)]
    loose = body.reached_from(seeds, ("fneg", "fpext", "fptrunc"))
    for each in body.instructions:
        op = body.operations.get(each)
        subject = _sign_read(body, each)
        mask = tested_mask(op) if op else None
        if op and mask is not None and mask & ZERO not in (0, ZERO):
            subject = op.operands[0]
        if type(subject) is Local and (subject.name in loose or everywhere):
            # The sign of a punned word is read to split cases, so it counts only for a known zero.
            asks = op or (each.opcode == "icmp" and _is_cast(body, each.operands[0]))
            when = ZERO.__and__ if asks else Only(ZERO)
            yield Hit("signed-zero", each, f"this tells -0.0 from +0.0, {_FREE_SIGN}", subject, when)
        elif "nsz" in each.flags and not (op and op.constrained):
            yield from _zero_in_operation(body, each, op) if op else _zero_in_choice(body, each)


def _is_cast(body: SsaBody, value: Value) -> bool:
    instruction = body.definitions.instruction(value)
    return instruction is not None and instruction.opcode == "bitcast" and instruction not in body.puns


def _zero_in_operation(body: SsaBody, at: Instruction, op: FloatOperation) -> Iterator[Hit]:
    x, y = op.operands[0], op.operands[-1]
    f = format_of(x.type)
    if op.name == "copysign" and f:
        if magnitude_of(x) == 0:
            yield Hit("signed-zero", at, f"this makes a signed zero, {_FREE_SIGN}")
        else:
            when = ZERO.__and__ if magnitude_of(x) == f.one else Only(ZERO)
            yield Hit("signed-zero", at, f"this copies the sign of a zero, {_FREE_SIGN}", y, when)
    elif op.name == "atan2" and (constant_of(x) is None or _is_negative_zero(x)):
        on_cut = (constant := constant_of(y)) and constant[0].classify(constant[1]) & NEGATIVE
        message = f"on the negative axis the sign of a zero chooses between π and -π, {_FREE_SIGN}"
        yield Hit("signed-zero", at, message, x, ZERO.__and__ if on_cut else Only(ZERO))
    elif op.name == "fcmp" and _is_zero_replaced(body, at, op):
        message = "this replaces -0.0 by +0.0, but under nsz LLVM keeps the zero that it has"
        yield Hit("signed-zero", at, message, x, NZERO.__and__)
    elif op.name == "fdiv" and magnitude_of(x) != 0 and (type(y) is Local or _is_negative_zero(y)):
        when = ZERO.__and__ if constant_of(x) and _is_sign_tested(body, at) else Only(ZERO)
        if (constant_of(x) or _is_negative_zero(y)) and not body.operation(y, "fabs"):
            yield Hit("signed-zero", at, f"the sign of a zero divisor decides this quotient, {_FREE_SIGN}", y, when)
    elif op.name in ("fadd", "fmul") and not (at.name or "").startswith(_COMPLEX_PARTS):
        for zero, other in ((x, y), (y, x)):
            if type(other) is not Local or body.origin(zero):
                continue
            if op.name == "fmul" and _is_negative_zero(zero):
                yield Hit("signed-zero", at, f"this multiplies by -0.0, {_FREE_SIGN}")
            elif op.name == "fadd" and uniform_bits(zero) == 0 and not _is_absorbed(body, at):
                message = "adding 0.0 turns -0.0 into +0.0, but under nsz LLVM drops the addition"
                yield Hit("signed-zero", at, message, other, NZERO.__and__)


def _is_absorbed(body: SsaBody, addition: Instruction) -> bool:
    """Whether it only feeds more arithmetic, like the last term of a polynomial, or `x + 0` to quiet a NaN."""
    users = [body.operations.get(user) for user in body.users(result_of(addition))]
    return all(op and op.name in ("fabs", "fadd", "fsub", "fmul", "fmuladd", "fcmp") for op in users)


def _is_negative_zero(value: Value) -> bool:
    found = constant_of(value)
    return found is not None and found[1] == found[0].sign_bit


def _is_sign_tested(body: SsaBody, division: Instruction) -> bool:
    """Whether a reciprocal serves only to be compared with zero or an infinity, as in `1 / x < 0`."""
    result, f = result_of(division), format_of(division.type)
    users = body.users(result)
    return bool(f and users) and all(
        user.opcode == "fcmp" and f and magnitude_of(user.operands[user.operands[0] == result]) in (0, f.infinity)
        for user in users
    )


def _zero_in_choice(body: SsaBody, at: Instruction) -> Iterator[Hit]:
    if at.opcode in ("select", "phi") and any(map(_is_negative_zero, at.operands)):
        yield Hit("signed-zero", at, f"this chooses -0.0, {_FREE_SIGN}")


def _is_zero_replaced(body: SsaBody, test: Instruction, op: FloatOperation) -> bool:
    """Whether the comparison is that of `x == 0 ? 0 : x`."""
    x, zero = op.operands
    if op.predicate[1:] not in ("eq", "ne") or magnitude_of(zero) != 0:
        return False
    deciders = body.users(result_of(test))
    arms = {label for each in deciders if each.opcode == "br" for label in (*each.labels, body.block_ended_by[each])}
    return any(
        (choice in deciders or (len(choice.labels) == 2 and arms.issuperset(choice.labels)))
        and choice.opcode in ("select", "phi")
        and 0 in map(uniform_bits, choice.operands[-2:])
        for choice in body.users(x)
    )


def nan_bits(body: SsaBody) -> Iterator[Hit]:
    reads = [found for each in body.instructions for found in _nan_reads(body, each)]
    if not reads:
        return
    makers = {each.name or "": each for each in body.instructions if _makes_nan(body, each)}
    with_sign = body.reached_from(makers, ("fneg",))
    with_payload = body.reached_from(makers, ("fneg", "fabs"))
    for at, value, part, is_aimed in reads:
        made = with_sign if part == "sign" else with_payload
        if type(value) is Local and value.name in made:
            maker, unspecified = makers[made[value.name]], "which LLVM leaves unspecified"
            message = f"this reads the {part} of a NaN that arithmetic made ({{there}}), {unspecified}"
            yield Hit("nan-bits", at, message, value, NAN.__and__ if is_aimed else Only(NAN), maker)
            if not is_aimed:
                message = f"if the result ({{there}}) is a NaN, this reads its {part}, {unspecified}"
                yield Hit("possible-nan-bits", at, message, value, _may_be_nan, maker)


def _may_be_nan(classes: int) -> bool:
    return bool(classes & NAN and classes & ~NAN)


def _makes_nan(body: SsaBody, instruction: Instruction) -> bool:
    if not format_of(instruction.type) or "nnan" in instruction.flags:
        return False
    if op := body.operations.get(instruction):
        return op.name not in BITWISE and op.name not in ("sitofp", "uitofp")
    return bool(instruction.call) and math_function(body.function.module, instruction) not in (None, "nan")


def _nan_reads(body: SsaBody, at: Instruction) -> Iterator[tuple[Instruction, Value, str, bool]]:
    """The float that is read, which part of it, and whether the read makes sense only for a NaN."""
    if value := _sign_read(body, at):
        yield at, value, "sign", False
    elif op := body.operations.get(at):
        if op.name == "copysign":
            yield at, op.operands[1], "sign", False
        elif (tested_mask(op) or 0) & NAN in (SNAN, QNAN) and not _is_quieted(body, op.operands[0]):
            yield at, op.operands[0], "quiet bit", True
    elif body.bits and not (at.name in body.bits and _is_read_later(body, at)):
        # A last shift or mask has no user if it went to an integer variable, as those are not followed across joins.
        for bits in filter(None, map(body.bits_in, [result_of(at)] if at.name in body.bits else at.operands)):
            f = bits.format
            if bits.kept == f.quiet_bit:
                if not _is_quieted(body, bits.source):
                    yield at, bits.source, "quiet bit", True
            elif at.opcode == "icmp" and type(bits.source) is Local and Scalar in map(type, at.operands):
                test = body.conditions.of(result_of(at)).get(bits.source)
                if test and all(side & _QUIET for side in test):
                    yield at, bits.source, "bits", any(not side & ~_NANS for side in test)
            elif bits.kept & f.least_normal - 1:
                yield at, bits.source, "payload" if bits.kept < f.least_normal else "bits", False


def _is_read_later(body: SsaBody, step: Instruction) -> bool:
    """Bits that go into a `phi` count as read here, since the path condition is lost after the join."""
    users = body.users(result_of(step))
    return bool(users) and all(each.opcode != "phi" for each in users)


def _is_quieted(body: SsaBody, value: Value) -> bool:
    op = body.operation(value)
    return op is not None and (op.constrained or op.name == "canonicalize")
