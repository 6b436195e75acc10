"""Small random changes to one instruction of a function, in place.

One that does not apply does nothing. One may leave the function ill formed, so its text must be read again.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from random import Random

from llfp.hunt import constants
from llfp.ieee.formats import class_mask
from llfp.ieee.rounding import MODE_NAMES
from llfp.ir import intrinsic_name
from llfp.ir.analysis.constants import format_of, shaped_like, uniform
from llfp.ir.analysis.operations import FloatOperation
from llfp.ir.catalogue.intrinsics import CONSTRAINED_PREFIX, has_signature
from llfp.ir.catalogue.operations import Trait, intrinsics_with
from llfp.ir.model import (
    FAST_MATH_FLAGS,
    Aggregate,
    Attributes,
    Call,
    Function,
    Global,
    Instruction,
    Keyword,
    Local,
    Scalar,
    Splat,
    Value,
    Verbatim,
)
from llfp.ir.opcodes import FLAGS, FLOAT_BINARY, PREDICATES, takes_fast_math_flags
from llfp.ir.transform.respelling import respell
from llfp.ir.types import I1, POINTER, VOID, FloatType, IntType, Type

Change = Callable[[Random, Function, Instruction], None]
Families = Sequence[Sequence[str]]

_ROUNDINGS, _EXTREMA = intrinsics_with(Trait.TO_INTEGRAL), intrinsics_with(Trait.EXTREMUM)
_ELEMENTARY = ("sin", "cos", "tan", "exp", "exp2", "log", "log2")
_OPCODES: Families = [
    ("fadd", "fsub", "fmul", "fdiv", "frem"), ("sitofp", "uitofp"), ("fptosi", "fptoui"), ("zext", "sext"),
    ("add", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr"),
]  # fmt: skip
_INTRINSICS: Families = [
    ("fabs", "sqrt", "canonicalize", *_ROUNDINGS), (*_EXTREMA, "copysign"), ("fma", "fmuladd"),
    ("fptosi.sat", "fptoui.sat"), ("lrint", "lround"), ("smin", "smax", "umin", "umax"), _ELEMENTARY,
]  # fmt: skip
_CONSTRAINED: Families = [
    *_OPCODES[:3], ("sqrt", "rint", "nearbyint"), _ROUNDINGS[:5], _EXTREMA[:4], ("fma", "fmuladd"), ("fcmp", "fcmps"),
]  # fmt: skip
_LIBRARY: Families = [_ELEMENTARY, ("fabs", "sqrt", *_ROUNDINGS), ("fmin", "fmax", "fdim", "fmod", "copysign", "pow")]
_CALLEES: Families = [
    [pattern.format(name) for name in family]
    for pattern, families in (
        ("llvm.{}", _INTRINSICS), (CONSTRAINED_PREFIX + "{}", _CONSTRAINED), ("{}", _LIBRARY), ("{}f", _LIBRARY),
    )
    for family in families
]  # fmt: skip
_WORDS: Families = [
    [f'!"round.{mode}"' for mode in ("dynamic", *MODE_NAMES[:4])],
    [f'!"fpexcept.{word}"' for word in ("strict", "maytrap", "ignore")],
    [f'!"{word}"' for word in sorted(PREDICATES["fcmp"] - {"true", "false"})],
]


def _sibling(random: Random, families: Families, name: str) -> str:
    return random.choice(next((each for each in families if name in each), [name]))


def _changed(random: Random, value: Value) -> Value:
    if isinstance(value, Splat):
        return replace(value, element=_changed(random, value.element))
    if isinstance(value, Aggregate) and value.elements:
        place = random.randrange(len(value.elements))
        elements = (_changed(random, each) if n == place else each for n, each in enumerate(value.elements))
        return replace(value, elements=tuple(elements))
    if not isinstance(value, Scalar) or not constants.is_number(type_ := value.type):
        return value
    if isinstance(type_, IntType) and random.random() < 0.4:  # another offset, length or bound
        return uniform(type_, value.bits + random.choice((1, -1, 2, 4, -4, 8)))
    is_near = random.random() < 0.45
    return Scalar(type_, constants.near(random, type_, value.bits) if is_near else constants.special(random, type_))


def _changeable(instruction: Instruction) -> list[int]:
    """The places of the operands that may be any value of their type. The reader refuses the rest."""
    name, operands = intrinsic_name(instruction.callee_name or ""), instruction.operands
    if instruction.opcode in ("switch", "alloca", "landingpad") or name.startswith("llvm.lifetime"):
        return []
    if name.startswith("llvm.matrix.") or (name.startswith("llvm.") and not has_signature(name)):
        # LLVM may hold any integer to rules that the reader does not know.
        return [n for n, each in enumerate(operands) if format_of(each.type)]
    fixed = instruction.opcode == "shufflevector" or name.startswith(("llvm.is.fpclass", "llvm.abs", "llvm.mem"))
    return [n for n, each in enumerate(operands[: -1 if fixed else None]) if not isinstance(each, Verbatim)]


def body_of(function: Function, instruction: Instruction) -> list[Instruction]:
    return next(block.instructions for block in function.blocks if instruction in block.instructions)


def available(function: Function, instruction: Instruction, type_: Type) -> list[Value]:
    """Values of this type that are defined before the instruction."""
    body, entry = body_of(function, instruction), function.blocks[0].instructions
    earlier = [*(entry if entry is not body else ()), *body[: body.index(instruction)]]
    names = [each.name for each in function.parameters if each.type == type_]
    names += [each.name for each in earlier if each.type == type_ and each.name]
    variables = [Global(POINTER, name) for name in function.module.globals if type_ == POINTER]
    return [*(Local(type_, name) for name in names), *variables]


def fresh(function: Function) -> str:
    names = {each.name for kind in (function.parameters, function.blocks, function.instructions()) for each in kind}
    return next(name for number in range(len(names) + 1) if (name := f"new{number}") not in names)


def _some_constant(random: Random, type_: Type) -> Value | None:
    f = format_of(type_)
    return uniform(type_, constants.special(random, FloatType(f))) if f and constants.is_number(FloatType(f)) else None


def constant(random: Random, function: Function, instruction: Instruction) -> None:
    operands = instruction.operands
    if intrinsic_name(instruction.callee_name or "") == "llvm.is.fpclass" and isinstance(mask := operands[1], Scalar):
        operands[1] = replace(mask, bits=mask.bits ^ 1 << random.randrange(10))
    elif places := _changeable(instruction):
        place = random.choice(places)
        operands[place] = _changed(random, operands[place])


def flag(random: Random, function: Function, instruction: Instruction) -> None:
    allowed = FLAGS.get(instruction.opcode, frozenset()) - {"fast", "atomic", "inalloca", "swifterror"}
    if instruction.opcode.endswith("itofp") or not (
        instruction.opcode == "fcmp" or takes_fast_math_flags(instruction.type)
    ):
        allowed -= FAST_MATH_FLAGS
    if allowed:
        instruction.flags ^= {random.choice(sorted(allowed) + 3 * sorted(allowed & {"nnan", "ninf", "nsz"}))}


def predicate(random: Random, function: Function, instruction: Instruction) -> None:
    """Also the rounding mode and the exception behaviour of a constrained operation."""
    words = [(n, each) for n, each in enumerate(instruction.operands) if isinstance(each, Verbatim)]
    if instruction.opcode in PREDICATES:
        instruction.predicate = random.choice(sorted(PREDICATES[instruction.opcode]))
    elif words and (instruction.callee_name or "").startswith(CONSTRAINED_PREFIX):
        place, word = random.choice(words)
        instruction.operands[place] = replace(word, text=_sibling(random, _WORDS, word.text))


def opcode(random: Random, function: Function, instruction: Instruction) -> None:
    if instruction.call and (callee := instruction.callee_name):
        name = intrinsic_name(callee)
        instruction.call.callee = Global(POINTER, _sibling(random, _CALLEES, name) + callee.removeprefix(name))
    else:
        instruction.opcode = _sibling(random, _OPCODES, instruction.opcode)
        instruction.flags &= FLAGS.get(instruction.opcode, frozenset())


def operand(random: Random, function: Function, instruction: Instruction) -> None:
    """Exchange two operands, or put another value for one."""
    if instruction.opcode == "phi" or not (places := _changeable(instruction)):
        return
    operands, place = instruction.operands, random.choice(places)
    type_ = operands[place].type
    alike = [n for n in places if n != place and operands[n].type == type_]
    if alike and random.random() < 0.3:
        other = random.choice(alike)
        operands[place], operands[other] = operands[other], operands[place]
    elif random.random() < 0.2 and (number := _some_constant(random, type_)):
        operands[place] = number
    elif values := available(function, instruction, type_):
        operands[place] = random.choice(values)


def undefined(random: Random, function: Function, instruction: Instruction) -> None:
    """Make an operand undef, poison or zero."""
    if instruction.opcode != "phi" and (places := _changeable(instruction)):
        place = random.choice(places)
        type_ = instruction.operands[place].type
        word = random.choice(("null" if type_ == POINTER else "zeroinitializer", "poison", "undef"))
        instruction.operands[place] = Keyword(type_, word)


def _insert(function: Function, before: Instruction, op: FloatOperation) -> Local:
    name, body = fresh(function), body_of(function, before)
    respell(function, made := Instruction("", op.type, [], name), op)
    body.insert(body.index(before), made)
    return Local(op.type, name)


def wrap(random: Random, function: Function, instruction: Instruction) -> None:
    """Pass an operand through one more operation."""
    places = [n for n in _changeable(instruction) if isinstance(instruction.operands[n], Local)]
    if instruction.opcode == "phi" or not places:
        return
    value = instruction.operands[place := random.choice(places)]
    if not (number := _some_constant(random, value.type)):
        return
    names = ["fneg", "fneg", "fabs", "copysign"]
    names += ["fadd", "fsub", "fmul", "fdiv", "minnum", "maximum", "sqrt"] * ("strictfp" not in function.attributes)
    name = random.choice(names)
    operands = [value, random.choice([number, *available(function, instruction, value.type)[-2:]])]
    operands = operands[:1] if name in ("fneg", "fabs", "sqrt") else random.sample(operands, 2)
    flags = frozenset(each for each in ("nnan", "ninf", "nsz") if random.random() < 0.2)
    instruction.operands[place] = _insert(function, instruction, FloatOperation(name, value.type, operands, flags))


def detour(random: Random, function: Function, instruction: Instruction) -> None:
    """Do a step and undo it, which is right only under `reassoc`, and then only where it divides by no zero."""
    type_, body = instruction.type, body_of(function, instruction)
    if instruction.opcode in FLOAT_BINARY and (values := available(function, instruction, type_)):
        there, back = random.choice((("fmul", "fdiv"), ("fdiv", "fmul"), ("fadd", "fsub")))
        other, name, place = random.choice(values), instruction.name, body.index(instruction) + 1
        instruction.name = first = fresh(function)
        step = Instruction(there, type_, [Local(type_, first), other], second := fresh(function), instruction.flags)
        body[place:place] = step, Instruction(back, type_, [Local(type_, second), other], name, instruction.flags)


def assumption(random: Random, function: Function, instruction: Instruction) -> None:
    """Assume the classes of a scalar operand."""
    values = [each for each in instruction.operands if isinstance(each, Local) and isinstance(each.type, FloatType)]
    if instruction.opcode != "phi" and values:
        value, mask = random.choice(values), Scalar(IntType(32), constants.some_classes(random))
        test = _insert(function, instruction, FloatOperation("is.fpclass", shaped_like(value.type, I1), [value, mask]))
        call, body = Call(Global(POINTER, "llvm.assume"), [{}]), body_of(function, instruction)
        call.attributes = {"strictfp": ""} if "strictfp" in function.attributes else {}
        body.insert(body.index(instruction), Instruction("call", VOID, [test], call=call))


def branch(random: Random, function: Function, instruction: Instruction) -> None:
    """Exchange the ways, or always take one."""
    if instruction.opcode == "br" and instruction.operands and random.random() < 0.5:
        instruction.operands = [Scalar(I1, random.randrange(2))]
    elif instruction.opcode == "br":
        instruction.labels = instruction.labels[::-1]


def holder(random: Random, function: Function, instruction: Instruction | None) -> tuple[Attributes, Type, bool]:
    """The attributes and the type of a parameter, an argument or a result, and whether it is a result."""
    if instruction and (call := instruction.call):
        lists = [call.return_attributes, *call.argument_attributes]
        types = [instruction.type, *(each.type for each in instruction.operands)]
    else:
        lists = [function.return_attributes, *(each.attributes for each in function.parameters)]
        types = [function.return_type, *(each.type for each in function.parameters)]
    place = random.randrange(len(lists))
    return lists[place], types[place], place == 0


def classes(random: Random, function: Function, instruction: Instruction | None) -> None:
    """Change the `nofpclass` of a parameter, an argument or a result."""
    attributes, type_, _ = holder(random, function, instruction)
    if format_of(type_):
        old = class_mask(attributes.pop("nofpclass", ""))
        if mask := old ^ (1 << random.randrange(10) if old else constants.some_classes(random)):
            attributes["nofpclass"] = constants.class_words(mask)


def _state(function: Function) -> object:
    def of(i: Instruction) -> Iterable[object]:
        call = i.call and repr(i.call)
        return i.name, i.opcode, i.flags, i.predicate, i.labels, i.align, dict(i.metadata), list(i.operands), call

    header = repr((function.parameters, function.return_attributes, function.attributes, function.qualifiers))
    return header, [list(map(of, block.instructions)) for block in function.blocks]


def change_once(random: Random, function: Function, weights: Mapping[Change, float]) -> Change | None:
    """Try changes on the instructions of a definition until one makes a difference, and give that one."""
    instructions, before = list(function.instructions()), _state(function)
    for change in random.choices(list(weights), list(weights.values()), k=20):
        change(random, function, random.choice(instructions))
        if _state(function) != before:
            return change
    return None
