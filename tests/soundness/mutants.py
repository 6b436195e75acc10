"""Small random changes that leave a function well formed."""

from dataclasses import replace

from soundness import floats, inputs
from soundness.execution import CLASSES
from soundness.lanes import lane_types
from soundness.processor import MODES

from llfp.ir import copy_function, intrinsic_name
from llfp.ir.model import FAST_MATH_FLAGS, Aggregate, Global, Keyword, Local, Scalar, Splat, Verbatim
from llfp.ir.opcodes import FLAGS, PREDICATES
from llfp.ir.types import FloatType, scalar_of

_OPCODES = [
    ("fadd", "fsub", "fmul", "fdiv", "frem"), ("sitofp", "uitofp"), ("fptosi", "fptoui"), ("zext", "sext"),
    ("add", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr"),
]  # fmt: skip
_INTRINSICS = [
    ("fabs", "sqrt", "canonicalize", *floats.ROUNDINGS), (*floats.EXTREMES, "copysign"), ("fma", "fmuladd"),
    ("fptosi.sat", "fptoui.sat"), ("lrint", "lround"), ("smin", "smax", "umin", "umax"),
    ("sin", "cos", "tan", "exp", "exp2", "log", "log2"),
]  # fmt: skip
_CONSTRAINED = [
    *_OPCODES[:3], ("sqrt", "rint", "nearbyint"), floats.ROUNDINGS[:5], floats.EXTREMES[:4], ("fma", "fmuladd"),
    ("fcmp", "fcmps"),
]  # fmt: skip
_CALLEES = [[f"llvm.{name}" for name in family] for family in _INTRINSICS]
_CALLEES += [[f"llvm.experimental.constrained.{name}" for name in family] for family in _CONSTRAINED]
_WORDS = [
    [f'!"round.{mode}"' for mode in ("dynamic", *MODES)],
    [f'!"fpexcept.{word}"' for word in ("strict", "maytrap", "ignore")],
    [f'!"{word}"' for word in sorted(PREDICATES["fcmp"] - {"true", "false"})],
]


def _sibling(random, families, name):
    family = next((each for each in families if name in each), [name])
    return random.choice(family)


def _changed(random, value):
    if isinstance(value, Splat):
        return replace(value, element=_changed(random, value.element))
    if isinstance(value, Aggregate):
        place = random.randrange(len(value.elements))
        elements = (_changed(random, each) if n == place else each for n, each in enumerate(value.elements))
        return replace(value, elements=tuple(elements))
    if not isinstance(value, Scalar):
        return value
    (kind,) = lane_types(value.type)
    bits = inputs.near(random, kind, value.bits) if random.random() < 0.6 else random.choice(inputs.edges(kind))
    return Scalar(value.type, bits)


def _changeable(instruction):
    """The places of the operands that may be any value of their type."""
    name = intrinsic_name(instruction.callee_name or "")
    if instruction.opcode in ("phi", "switch"):
        return []
    fixed = instruction.opcode == "shufflevector" or name in ("llvm.is.fpclass", "llvm.abs")
    return [n for n, each in enumerate(instruction.operands[: -1 if fixed else None]) if not isinstance(each, Verbatim)]


def constant(random, function, instruction):
    if intrinsic_name(instruction.callee_name or "") == "llvm.is.fpclass":
        mask = instruction.operands[1]
        instruction.operands[1] = replace(mask, bits=mask.bits ^ 1 << random.randrange(10))
    elif places := _changeable(instruction):
        place = random.choice(places)
        instruction.operands[place] = _changed(random, instruction.operands[place])


def flag(random, function, instruction):
    allowed = FLAGS.get(instruction.opcode, frozenset()) - {"fast"}
    if instruction.opcode in ("sitofp", "uitofp") or (
        instruction.opcode != "fcmp" and not isinstance(scalar_of(instruction.type), FloatType)
    ):
        allowed -= FAST_MATH_FLAGS
    if allowed:
        instruction.flags ^= {random.choice(sorted(allowed) + 3 * sorted(allowed & {"nnan", "ninf", "nsz"}))}


def predicate(random, function, instruction):
    """Also the rounding mode and the exception behaviour of a constrained operation."""
    if instruction.predicate:
        instruction.predicate = random.choice(sorted(PREDICATES[instruction.opcode]))
    elif "constrained" in (instruction.callee_name or ""):
        place = random.choice([n for n, each in enumerate(instruction.operands) if isinstance(each, Verbatim)])
        word = instruction.operands[place]
        instruction.operands[place] = replace(word, text=_sibling(random, _WORDS, word.text))


def opcode(random, function, instruction):
    if callee := instruction.callee_name:
        name = intrinsic_name(callee)
        renamed = _sibling(random, _CALLEES, name) + callee.removeprefix(name)
        instruction.call.callee = Global(instruction.call.callee.type, renamed)
    else:
        instruction.opcode = _sibling(random, _OPCODES, instruction.opcode)
        instruction.flags &= FLAGS.get(instruction.opcode, frozenset())


def operand(random, function, instruction):
    if not (places := _changeable(instruction)):
        return
    operands, place = instruction.operands, random.choice(places)
    type_ = operands[place].type
    alike = [n for n in places if n != place and operands[n].type == type_]
    if alike and random.random() < 0.3:
        other = random.choice(alike)
        operands[place], operands[other] = operands[other], operands[place]
        return
    body = next(block.instructions for block in function.blocks if instruction in block.instructions)
    earlier = [*function.parameters, *body[: body.index(instruction)]]
    values = [Local(type_, each.name) for each in earlier if each.type == type_]
    rare = [Keyword(type_, word) for word in ("zeroinitializer", "poison", "undef")]
    operands[place] = random.choice(values if values and random.random() < 0.85 else rare)


def attribute(random, function, instruction):
    holders = [(each.attributes, each.type) for each in function.parameters]
    attributes, type_ = random.choice([*holders, (function.return_attributes, function.return_type)])
    if isinstance(scalar_of(type_), FloatType) and random.random() < 0.8:
        words = set(attributes.pop("nofpclass", "").split()) ^ {random.choice(list(CLASSES)[:-1])}
        attributes |= {"nofpclass": " ".join(sorted(words))} if words else {}
    elif lane_types(type_) and attributes.pop("noundef", None) is None:
        attributes["noundef"] = ""


CHANGES = (constant, constant, flag, flag, predicate, predicate, opcode, operand, attribute)


def _state(function, instruction):
    promises = [function.return_attributes, *(each.attributes for each in function.parameters)]
    i = instruction
    return i.opcode, i.flags, i.predicate, i.callee_name, list(i.operands), list(map(dict, promises))


def mutate(random, function):
    """A copy with one change, and the kind of that change."""
    copy = copy_function(function)
    instructions = list(copy.instructions())
    for _ in range(100):
        change, instruction = random.choice(CHANGES), random.choice(instructions)
        before = _state(copy, instruction)
        change(random, copy, instruction)
        if _state(copy, instruction) != before:
            return copy, change.__name__
    return copy, "nothing"
