"""Random changes to a whole function, in place: its format, its lanes, its environment, or a loop around it.

Each says whether it applied. One that did not may have spoilt the function.
"""

from collections.abc import Sequence
from dataclasses import replace
from random import Random

from llfp.hunt import constants
from llfp.hunt.mutation.changes import fresh
from llfp.ieee import arithmetic
from llfp.ieee.formats import IEEE_FORMATS, X87, Format
from llfp.ieee.rounding import MODE_NAMES, NEAREST
from llfp.ir.analysis.constants import format_of, shaped_like, uniform
from llfp.ir.analysis.operations import BITWISE, CONSTRAINABLE, decode
from llfp.ir.model import Block, Function, Instruction, Local, Scalar, Value
from llfp.ir.transform.respelling import respell
from llfp.ir.transform.retyping import retype
from llfp.ir.transform.tidying import substitute
from llfp.ir.types import I1, VOID, FloatType, IntType, Type, VectorType, scalar_of

_I32 = IntType(32)


def _types(function: Function) -> list[Type]:
    found = [each.type for each in function.parameters]
    for each in function.instructions():
        found += [each.type, *(operand.type for operand in each.operands)]
    return found


def _drop_ranges(function: Function) -> None:
    """They name their types."""
    tables = [function.return_attributes, *(each.attributes for each in function.parameters)]
    for each in function.instructions():
        tables += [each.metadata, *([each.call.return_attributes, *each.call.argument_attributes] if each.call else ())]
    for table in tables:
        table.pop("range", None)


def _has_atomics(function: Function) -> bool:
    return any("atomic" in each.flags or each.opcode in ("atomicrmw", "cmpxchg") for each in function.instructions())


def _converted(old: Format, new: Format, bits: int) -> int:
    """The edges of one format become those of the other."""
    sign, magnitude = divmod(bits, old.sign_bit)
    edges = {old.largest: new.largest, old.least_normal: new.least_normal, 1: 1, old.nan: new.nan}
    if magnitude in edges or old.is_nan(bits):
        return sign * new.sign_bit | edges.get(magnitude, new.nan | 1 if bits & old.quiet_bit else new.infinity | 1)
    return arithmetic.convert(old, new, NEAREST, bits)


def other_format(random: Random, function: Function, formats: Sequence[Format]) -> bool:
    """One of its formats becomes another. If it looks at encodings, the integers of that width follow."""
    used = [each for each in dict.fromkeys(map(format_of, _types(function))) if each and each in IEEE_FORMATS]
    if _has_atomics(function):  # Their sizes are powers of two.
        formats = [each for each in formats if each is not X87]
    if not used or not (others := [each for each in formats if each not in used]):
        return False
    old, new = random.choice(used), random.choice(others)
    elements: dict[Type, Type] = {FloatType(old): FloatType(new)}
    if any(each.opcode == "bitcast" for each in function.instructions()):
        elements[IntType(old.stored_width)] = IntType(new.stored_width)
        _drop_ranges(function)
    masks = {old.sign_bit: new.sign_bit, old.sign_bit - 1: new.sign_bit - 1, old.infinity: new.infinity}

    def new_constant(value: Scalar) -> Value:
        if isinstance(value.type, FloatType):
            return Scalar(FloatType(new), new.to_stored(_converted(old, new, old.from_stored(value.bits))))
        return uniform(elements[value.type], masks.get(value.bits, value.bits - 2 * (value.bits & old.sign_bit)))

    return retype(function, lambda t: shaped_like(t, elements.get(scalar_of(t), scalar_of(t))), new_constant)


def as_vectors(random: Random, function: Function) -> bool:
    """Each scalar of a straight function becomes a vector."""
    if len(function.blocks) > 1 or any(isinstance(each, VectorType) for each in _types(function)):
        return False
    if _has_atomics(function) or any(each.opcode in ("alloca", "getelementptr") for each in function.instructions()):
        return False
    count = random.choice((2, 2, 3, 4))

    def new_type(type_: Type) -> Type:
        return VectorType(count, type_) if isinstance(type_, IntType | FloatType) else type_

    for attributes in (function.return_attributes, *(each.attributes for each in function.parameters)):
        attributes.pop("zeroext", attributes.pop("signext", None))
    return retype(function, new_type, lambda value: uniform(new_type(value.type), value.bits))


def constrained(random: Random, function: Function, is_run: bool) -> bool:
    """Its operations take their constrained forms. A function that is run may assume no rounding mode."""
    decoded = [(each, op) for each in function.instructions() if (op := decode(each)) and op.name not in BITWISE]
    if "strictfp" in function.attributes or not decoded or any(op.name not in CONSTRAINABLE for _, op in decoded):
        return False
    function.attributes["strictfp"] = ""
    rounding = "dynamic" if is_run else random.choice(("dynamic", "dynamic", *MODE_NAMES[:4]))
    exceptions = random.choice(("strict", "maytrap", "ignore"))
    for instruction, op in decoded:
        respell(function, instruction, replace(op, constrained=True, rounding=rounding, exceptions=exceptions))
    for call in filter(None, (each.call for each in function.instructions())):
        call.attributes["strictfp"] = ""
    return True


def denormal_mode(random: Random, function: Function, is_run: bool) -> bool:
    function.attributes['"denormal-fp-math"'] = random.choice(constants.DENORMAL_MODES[: 1 if is_run else None])
    return True


def in_a_loop(random: Random, function: Function) -> bool:
    """A straight body runs a few times, and each result stands for a parameter in the next run."""
    *body, last = function.blocks[0].instructions
    fed = [each for each in function.parameters if each.type == function.return_type]
    if len(function.blocks) > 1 or last.opcode != "ret" or not fed or any(each.opcode == "alloca" for each in body):
        return False
    parameter, stem = random.choice(fed), fresh(function)
    entry, loop, end, carried, count, after, again = (f"{stem}.{n}" for n in range(7))
    substitute(function, {parameter.name: Local(parameter.type, carried)})
    first, trips = Local(parameter.type, parameter.name), Scalar(_I32, random.randint(2, 4))
    body = [
        Instruction("phi", parameter.type, [first, last.operands[0]], carried, labels=(entry, loop)),
        Instruction("phi", _I32, [Scalar(_I32, 0), Local(_I32, after)], count, labels=(entry, loop)),
        *body,
        Instruction("add", _I32, [Local(_I32, count), Scalar(_I32, 1)], after),
        Instruction("icmp", I1, [Local(_I32, after), trips], again, predicate="ult"),
        Instruction("br", VOID, [Local(I1, again)], labels=(loop, end)),
    ]
    function.blocks = [
        Block(entry, [Instruction("br", VOID, [], labels=(loop,))]),
        Block(loop, body),
        Block(end, [last]),
    ]
    return True
