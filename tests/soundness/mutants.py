"""Small random changes to a function, to a callee or to a declaration."""

from contextlib import suppress
from dataclasses import replace

from soundness import floats, inputs
from soundness.atomics import FLOAT_UPDATES, INTEGER_UPDATES
from soundness.lanes import lane_types
from soundness.oracle import reached
from soundness.processor import MODES
from soundness.promises import AS_FLAGS, CLASSES
from soundness.units import unit

from llfp import InputError
from llfp.ir import copy_function, intrinsic_name
from llfp.ir.model import FAST_MATH_FLAGS, Aggregate, Global, Instruction, Keyword, Local, Scalar, Splat, Verbatim
from llfp.ir.opcodes import FLAGS, PREDICATES
from llfp.ir.transform.edit import copy_instruction
from llfp.ir.types import POINTER, VOID, FloatType, IntType, scalar_of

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
    if isinstance(kind, int) and random.random() < 0.4:  # another offset, length or bound
        return Scalar(value.type, (value.bits + random.choice((1, -1, 2, 4, -4, 8))) % 2**kind)
    bits = inputs.near(random, kind, value.bits) if random.random() < 0.6 else random.choice(inputs.edges(kind))
    return Scalar(value.type, bits)


def _changeable(instruction):
    """The places of the operands that may be any value of their type."""
    name = intrinsic_name(instruction.callee_name or "")
    if instruction.opcode in ("switch", "alloca", "landingpad") or name.startswith("llvm.lifetime"):
        return []
    fixed = instruction.opcode == "shufflevector" or name.startswith(("llvm.is.fpclass", "llvm.abs", "llvm.mem"))
    return [n for n, each in enumerate(instruction.operands[: -1 if fixed else None]) if not isinstance(each, Verbatim)]


def constant(random, function, instruction):
    if intrinsic_name(instruction.callee_name or "") == "llvm.is.fpclass":
        mask = instruction.operands[1]
        instruction.operands[1] = replace(mask, bits=mask.bits ^ 1 << random.randrange(10))
    elif places := _changeable(instruction):
        place = random.choice(places)
        instruction.operands[place] = _changed(random, instruction.operands[place])


def flag(random, function, instruction):
    allowed = FLAGS.get(instruction.opcode, frozenset()) - {"fast", "atomic", "inalloca", "swifterror"}
    if instruction.opcode in ("sitofp", "uitofp") or (
        instruction.opcode != "fcmp" and not isinstance(scalar_of(instruction.type), FloatType)
    ):
        allowed -= FAST_MATH_FLAGS
    if allowed:
        instruction.flags ^= {random.choice(sorted(allowed) + 3 * sorted(allowed & {"nnan", "ninf", "nsz"}))}


def predicate(random, function, instruction):
    """Also the rounding mode and the exception behaviour of a constrained operation."""
    if instruction.opcode == "atomicrmw":
        updates = INTEGER_UPDATES if isinstance(instruction.type, IntType) else FLOAT_UPDATES
        instruction.predicate = random.choice(["xchg", *updates])
    elif instruction.predicate:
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
    if instruction.opcode == "phi" or not (places := _changeable(instruction)):
        return
    operands, place = instruction.operands, random.choice(places)
    type_ = operands[place].type
    alike = [n for n in places if n != place and operands[n].type == type_]
    if alike and random.random() < 0.3:
        other = random.choice(alike)
        operands[place], operands[other] = operands[other], operands[place]
        return
    values = _available(function, instruction, type_)
    rare = [Keyword(type_, word) for word in ("null" if type_ == POINTER else "zeroinitializer", "poison", "undef")]
    operands[place] = random.choice(values if values and random.random() < 0.9 else rare)


def _body(function, instruction):
    return next(block.instructions for block in function.blocks if instruction in block.instructions)


def _available(function, instruction, type_):
    """Values of this type that are defined before the instruction."""
    body, entry = _body(function, instruction), function.blocks[0].instructions
    earlier = [*function.parameters, *(entry if entry is not body else ()), *body[: body.index(instruction)]]
    variables = [Global(POINTER, name) for name in function.module.globals if type_ == POINTER]
    return [Local(type_, each.name) for each in earlier if each.type == type_] + variables


def _replace_uses(function, instruction, value):
    for each in function.instructions():
        each.operands = [value if old == Local(instruction.type, instruction.name) else old for old in each.operands]


def _fresh(function):
    names = {each.name for each in function.instructions()}
    return next(name for number in range(len(names) + 1) if (name := f"new{number}") not in names)


def _has_effect(instruction):
    return instruction.opcode in ("load", "store", "call")


def forward(random, function, instruction):
    """Take an earlier value for a load, a call or a `freeze`, as if nothing could have come between."""
    if instruction.opcode in ("load", "call", "freeze") and instruction.type != VOID:
        body = _body(function, instruction)
        stored = [each.operands[0] for each in body[: body.index(instruction)] if each.opcode == "store"]
        values = [each for each in (*stored, *instruction.operands) if each.type == instruction.type]
        if values := values * 3 + _available(function, instruction, instruction.type):
            _replace_uses(function, instruction, random.choice(values))


def drop(random, function, instruction):
    if _has_effect(instruction):
        _body(function, instruction).remove(instruction)


def duplicate(random, function, instruction):
    if _has_effect(instruction):
        body, copy = _body(function, instruction), copy_instruction(instruction)
        copy.name = copy.name and _fresh(function)
        body.insert(random.randint(body.index(instruction) + 1, len(body) - 1), copy)


def move(random, function, instruction):
    """Within its block or, as in hoisting and sinking, to another."""
    if _has_effect(instruction) or instruction.opcode in ("udiv", "sdiv"):
        body = _body(function, instruction)
        body.remove(instruction)
        body = body if random.random() < 0.6 else random.choice(function.blocks).instructions
        body.insert(random.randint(sum(each.opcode == "phi" for each in body), len(body) - 1), instruction)


def write_back(random, function, instruction):
    if instruction.opcode == "load":
        body, operands = (
            _body(function, instruction),
            [Local(instruction.type, instruction.name), *instruction.operands],
        )
        body.insert(body.index(instruction) + 1, Instruction("store", VOID, operands, align=instruction.align))


def use_twice(random, function, instruction):
    """Right unless the operand is undef."""
    if instruction.opcode in ("mul", "shl") and instruction.operands[1] == Scalar(
        instruction.type, 1 + (instruction.opcode == "mul")
    ):
        instruction.opcode, instruction.operands[1] = "add", instruction.operands[0]


def detour(random, function, instruction):
    """Do a step and undo it, which is right only under `reassoc`, and then only where it divides by no zero."""
    type_, body = instruction.type, _body(function, instruction)
    if instruction.opcode in _OPCODES[0] and (values := _available(function, instruction, type_)):
        there, back = random.choice((("fmul", "fdiv"), ("fdiv", "fmul"), ("fadd", "fsub")))
        other, name, place = random.choice(values), instruction.name, body.index(instruction) + 1
        instruction.name = _fresh(function)
        step = Instruction(there, type_, [Local(type_, instruction.name), other], _fresh(function), instruction.flags)
        body[place:place] = step, Instruction(back, type_, [Local(type_, step.name), other], name, instruction.flags)


def branch(random, function, instruction):
    """Exchange the ways, or always take one."""
    if instruction.opcode == "br" and instruction.operands and random.random() < 0.5:
        instruction.operands = [Scalar(IntType(1), random.randrange(2))]
    elif instruction.opcode == "br":
        instruction.labels = instruction.labels[::-1]


def clause(random, function, instruction):
    if instruction.opcode != "landingpad":
        return
    types = [Keyword(POINTER, "null"), *(Global(POINTER, each) for each in function.module.globals if "type" in each)]
    kept = random.sample(instruction.operands, max(0, len(instruction.operands) - random.randrange(2)))
    instruction.operands = kept + random.sample(types, random.randrange(2))
    instruction.detail = " ".join(["catch"] * len(instruction.operands))
    instruction.flags = frozenset({"cleanup"} if not instruction.operands or random.random() < 0.5 else ())


def alignment(random, function, instruction):
    if instruction.align:
        instruction.align = random.choice((1, 2, 4, 8, 16, 32))


def _toggle(attributes, name, argument):
    if attributes.pop(name, None) != argument:
        attributes[name] = argument


def metadata(random, function, instruction):
    choices = []
    if instruction.opcode == "load":
        choices += [("noundef", "!{}"), ("invariant.load", "!{}")]
        if instruction.type == POINTER:
            choices += [("nonnull", "!{}"), ("align", "!{i64 8}"), ("dereferenceable", "!{i64 16}")]
        elif isinstance(t := instruction.type, IntType) and t.width > 4:
            choices += [("range", f"!{{{t} {random.choice((0, 1))}, {t} {random.choice((3, 7))}}}")] * 2
    if instruction.opcode in ("load", "store"):
        choices += [("tbaa", each.metadata["tbaa"]) for each in function.instructions() if "tbaa" in each.metadata]
    elif instruction.opcode in ("fdiv", "fmul"):
        choices += [("fpmath", "!{float 2.5}"), ("fpmath", "!{float 64.0}")]
    if choices:
        _toggle(instruction.metadata, *random.choice(choices))


_ACCESS = ("readonly", "writeonly", "readnone", "writable")
_ON_POINTERS = [("nonnull", ""), ("align", "8"), ("align", "16"), ("dereferenceable", "8"), ("dereferenceable", "32")]
_ON_POINTERS += [("dereferenceable_or_null", "16")]
_ON_POINTER_PARAMETERS = [(name, "") for name in ("noalias", "noalias", "nofree", *_ACCESS[:3])]
_ON_POINTER_PARAMETERS += [("captures", each) for each in ("none", "address", "ret: address, provenance")]
_ON_POINTER_PARAMETERS += [("initializes", "(0, 4)"), ("initializes", "(0, 8)")]
_MEMORY = [
    "none", "read", "write", "argmem: read", "argmem: write", "argmem: readwrite", "read, argmem: readwrite",
    "readwrite, argmem: none", "readwrite, errnomem: none", "readwrite, inaccessiblemem: none",
    "argmem: readwrite, inaccessiblemem: readwrite",
]  # fmt: skip


def _holder(random, function, instruction):
    """The attributes and the type of a parameter, an argument or a result, and whether it is a result."""
    if call := instruction and instruction.call:
        lists, types = [call.return_attributes, *call.argument_attributes], [instruction, *instruction.operands]
    else:
        lists = [function.return_attributes, *(each.attributes for each in function.parameters)]
        types = [Keyword(function.return_type, "poison"), *function.parameters]
    place = random.randrange(len(lists))
    return lists[place], types[place].type, place == 0


def attribute(random, function, instruction):
    attributes, type_, is_result = _holder(random, function, instruction)
    if attributes and random.random() < 0.2:
        del attributes[random.choice(sorted(attributes))]
    elif isinstance(scalar_of(type_), FloatType) and random.random() < 0.8:
        words = set(attributes.pop("nofpclass", "").split()) ^ {random.choice(list(CLASSES)[:-1])}
        attributes |= {"nofpclass": " ".join(sorted(words))} if words else {}
    elif type_ == POINTER and random.random() < 0.9:
        name, argument = random.choice(_ON_POINTERS + _ON_POINTER_PARAMETERS * (not is_result))
        for each in _ACCESS if name in _ACCESS else ():
            attributes.pop(each, None)
        _toggle(attributes, name, argument)
    elif isinstance(type_, IntType) and type_.width > 4 and random.random() < 0.7:
        _toggle(attributes, "range", f"{type_} {random.choice((0, 1))}, {random.choice((3, 7, 100))}")
    elif str(type_) not in ("void", "metadata"):
        _toggle(attributes, "noundef", "")


def effects(random, function, instruction):
    call = instruction and instruction.call
    choices = [(name, "") for name in ("nounwind", "willreturn", "nofree")]
    if call or not any("writable" in each.attributes for each in function.parameters):  # LLVM would refuse most
        choices += [("memory", random.choice(_MEMORY))] * 6
    choices += [("nobuiltin", "")] * bool(call and not (instruction.callee_name or "").startswith("llvm."))
    choices += [(name, "true") for name in AS_FLAGS if not call and function.is_definition]
    _toggle((call or function).attributes, *random.choice(choices))


def interface(random, function, instruction):
    """How arguments are passed."""
    call = instruction and instruction.call
    if call and (instruction.callee_name or "").startswith("llvm."):
        return
    attributes, type_, is_result = _holder(random, function, instruction)
    if random.random() < 0.3 and call:
        call.tail = "" if call.tail else "tail"
    elif random.random() < 0.3 and call:
        call.convention = "" if call.convention else "fastcc"
    elif random.random() < 0.2 and not call:
        function.qualifiers = "" if function.qualifiers else "fastcc"
    elif isinstance(type_, IntType) or (type_ == POINTER and not is_result):
        choices = {"byval": "i64", "byref": "i64", "inreg": ""} if type_ == POINTER else {"signext": "", "zeroext": ""}
        name = random.choice(list(choices))
        for each in {*choices, "sret"} - {name}:
            attributes.pop(each, None)
        _toggle(attributes, name, choices[name])


CHANGES = {
    constant: 6, flag: 6, predicate: 6, opcode: 3, operand: 4, forward: 8, drop: 6, duplicate: 3, move: 12, branch: 3,
    write_back: 3, use_twice: 30, detour: 4, alignment: 3, metadata: 6, attribute: 3, effects: 1.5, interface: 0.4,
    clause: 12,
}  # fmt: skip


def _state(function):
    def of(i):
        call = i.call and repr(i.call)
        return i.name, i.opcode, i.flags, i.predicate, i.labels, i.align, dict(i.metadata), list(i.operands), call

    header = repr((function.parameters, function.return_attributes, function.attributes, function.qualifiers))
    return header, [list(map(of, block.instructions)) for block in function.blocks]


def mutate(random, function):
    """The function in a new module with one change, and the kind of that change."""
    others = [each for each in reached(function)[1:] if not each.name.startswith("llvm.")]
    for _ in range(30):
        victim = random.choice(others) if others and random.random() < 0.15 else function
        copy = copy_function(victim)
        instructions, before = list(copy.instructions()), _state(victim)
        for _ in range(20):
            change = random.choices(list(CHANGES), CHANGES.values())[0] if instructions else effects
            change(random, copy, random.choice(instructions or [None]))
            if _state(copy) != before:
                break
        with suppress(InputError):  # It used a value before its definition, for example.
            return unit(function, {victim: copy}), change.__name__
    return function, "nothing"
