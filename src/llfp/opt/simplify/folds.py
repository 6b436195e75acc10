"""The rules of `simplify` that hold for every operation. They ask the semantics instead of matching a pattern."""

from collections.abc import Callable
from dataclasses import replace

from llfp.analysis.conditions import tested_mask
from llfp.analysis.evaluation import Evaluator, is_foldable, only_value
from llfp.analysis.segments import classes_of
from llfp.ieee.formats import NAN, QNAN, ZERO
from llfp.ir.analysis.constants import format_of, is_keyword, uniform, uniform_bits, uniform_float, width_of
from llfp.ir.analysis.effects import PURE_OPCODES
from llfp.ir.analysis.operations import BITWISE, PROPOSED, FloatOperation
from llfp.ir.analysis.uses import result_of
from llfp.ir.model import Aggregate, Instruction, Keyword, Value
from llfp.ir.types import I1, IntType, scalar_of
from llfp.opt.simplify.matching import OperationSite, Rewrite

Fold = Callable[[OperationSite], Rewrite | None]


def poison_operand(site: OperationSite) -> Value | None:
    """Poison passes through every operation, which then owes no exception."""
    return Keyword(site.op.type, "poison") if any(is_keyword(each, "poison") for each in site.op.operands) else None


def undef_operand(site: OperationSite) -> Value | None:
    """`undef` may be a quiet NaN."""
    op = site.op
    operands = [
        uniform_float(each.type, f.nan) if is_keyword(each, "undef") and (f := format_of(each.type)) else each
        for each in op.operands
    ]
    if operands == op.operands:
        return None
    chosen = site._replace(op=replace(op, operands=operands))
    return constants(chosen) or known_result(chosen) or known_test(chosen)


def constants(site: OperationSite) -> Value | None:
    return site.analysis.evaluator.fold(site.op) if all(map(is_foldable, site.op.operands)) else None


def _is_silent(site: OperationSite) -> bool:
    scalar = replace(site.op, type=scalar_of(site.op.type))
    return site.analysis.evaluator.is_silent(scalar, site.analysis.operands_of(site.op))


def known_result(site: OperationSite) -> Value | None:
    """The classes of the operands leave only NaN, one zero, one infinity, or nothing that the flags allow."""
    op, f = site.op, format_of(site.op.type)
    if f is None:
        return None
    classes = site.analysis.result_of(op, f)
    if not classes:
        return Keyword(op.type, "poison") if _is_silent(site) else None
    value = 0 if classes == ZERO and "nsz" in op.flags else only_value(f, classes)
    if classes in (NAN, QNAN) and op.name not in BITWISE and op.name != "canonicalize":
        given = (uniform_bits(each) for each in op.operands if each.type == op.type)
        nans = (number for bits in given if bits is not None and f.is_nan(number := f.from_stored(bits)))
        value = next(nans, f.nan) | f.quiet_bit
    if value is None or (op.name in BITWISE and f.width != f.stored_width) or not _is_silent(site):
        return None
    return uniform_float(op.type, value)


def known_test(site: OperationSite) -> Value | None:
    """The classes of the operands decide a comparison or a classification."""
    op = site.op
    if width_of(op.type) != 1:
        return None
    for value, test in site.analysis.conditions.of_operation(op, site.classes_of).items():
        for answer, otherwise in ((0, test.if_true), (1, test.if_false)):
            if not site.classes_of(value) & classes_of(otherwise):
                return uniform(op.type, answer) if _is_silent(site) else None
    return None


def proposed_test(site: OperationSite) -> FloatOperation | None:
    """LLVM 22 spells `isnan` and its kin as `is.fpclass`."""
    mask = tested_mask(site.op) if site.op.name in PROPOSED else None
    if mask is None:
        return None
    return FloatOperation("is.fpclass", site.op.type, [site.op.operands[0], uniform(IntType(32), mask)])


ON_CONSTANTS: tuple[Fold, ...] = (poison_operand, undef_operand, constants)
"""Tried before the identities, and only where an operand is a constant."""
ON_CLASSES: tuple[Fold, ...] = (known_result, known_test, proposed_test)


def follow_through(instruction: Instruction, evaluator: Evaluator) -> Value | None:
    """The value of a `select`, `phi`, cast or integer instruction that a fold has made trivial."""
    opcode, operands = instruction.opcode, instruction.operands
    if opcode == "phi":
        distinct = set(operands) - {result_of(instruction)}
        return distinct.pop() if len(distinct) == 1 else None
    if opcode == "select":
        if (condition := uniform_bits(operands[0])) is not None:
            return operands[2 - condition]
        if operands[1] == operands[2]:
            return operands[1]
    if opcode in ("and", "or") and scalar_of(instruction.type) == I1:
        for fixed, other in (operands, operands[::-1]):
            if (bit := uniform_bits(fixed)) is not None:
                return other if bit == (opcode == "and") else uniform(instruction.type, bit)
    if opcode == "extractvalue":
        [whole], (index, *deeper) = operands, instruction.indices
        return whole.elements[index] if isinstance(whole, Aggregate) and not deeper else None
    if opcode in PURE_OPCODES and opcode != "insertvalue" and all(map(is_foldable, operands)):
        op = FloatOperation(opcode, instruction.type, operands, instruction.flags, instruction.predicate)
        return evaluator.fold(op)
    return None
