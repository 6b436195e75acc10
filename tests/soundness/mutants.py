"""Small random changes to a function, a callee or a declaration: the hunter's, and those of a wrong optimizer."""

from contextlib import suppress
from dataclasses import replace

from soundness.atomics import FLOAT_UPDATES, INTEGER_UPDATES
from soundness.oracle import reached
from soundness.promises import AS_FLAGS
from soundness.units import unit

from llfp import InputError
from llfp.hunt.mutation import changes
from llfp.hunt.mutation.changes import available, body_of, fresh, holder
from llfp.ir import copy_function
from llfp.ir.model import Global, Instruction, Keyword, Local, Scalar
from llfp.ir.transform.edit import copy_instruction
from llfp.ir.types import POINTER, VOID, IntType


def update(random, function, instruction):
    if instruction.opcode == "atomicrmw":
        updates = INTEGER_UPDATES if isinstance(instruction.type, IntType) else FLOAT_UPDATES
        instruction.predicate = random.choice(["xchg", *updates])


def _replace_uses(function, instruction, value):
    for each in function.instructions():
        each.operands = [value if old == Local(instruction.type, instruction.name) else old for old in each.operands]


def _has_effect(instruction):
    return instruction.opcode in ("load", "store", "call")


def forward(random, function, instruction):
    """Take an earlier value for a load, a call or a `freeze`, as if nothing could have come between."""
    if instruction.opcode in ("load", "call", "freeze") and instruction.type != VOID:
        body = body_of(function, instruction)
        stored = [each.operands[0] for each in body[: body.index(instruction)] if each.opcode == "store"]
        values = [each for each in (*stored, *instruction.operands) if each.type == instruction.type]
        if values := values * 3 + available(function, instruction, instruction.type):
            _replace_uses(function, instruction, random.choice(values))


def drop(random, function, instruction):
    if _has_effect(instruction):
        body_of(function, instruction).remove(instruction)


def duplicate(random, function, instruction):
    if _has_effect(instruction):
        body, copy = body_of(function, instruction), copy_instruction(instruction)
        copy.name = copy.name and fresh(function)
        body.insert(random.randint(body.index(instruction) + 1, len(body) - 1), copy)


def move(random, function, instruction):
    """Within its block or, as in hoisting and sinking, to another."""
    if _has_effect(instruction) or instruction.opcode in ("udiv", "sdiv"):
        body = body_of(function, instruction)
        body.remove(instruction)
        body = body if random.random() < 0.6 else random.choice(function.blocks).instructions
        body.insert(random.randint(sum(each.opcode == "phi" for each in body), len(body) - 1), instruction)


def write_back(random, function, instruction):
    if instruction.opcode == "load":
        body, operands = (
            body_of(function, instruction),
            [Local(instruction.type, instruction.name), *instruction.operands],
        )
        body.insert(body.index(instruction) + 1, Instruction("store", VOID, operands, align=instruction.align))


def use_twice(random, function, instruction):
    """Right unless the operand is undef."""
    if instruction.opcode in ("mul", "shl") and instruction.operands[1] == Scalar(
        instruction.type, 1 + (instruction.opcode == "mul")
    ):
        instruction.opcode, instruction.operands[1] = "add", instruction.operands[0]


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


def attribute(random, function, instruction):
    attributes, type_, is_result = holder(random, function, instruction)
    if attributes and random.random() < 0.2:
        del attributes[random.choice(sorted(attributes))]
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
    attributes, type_, is_result = holder(random, function, instruction)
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
    changes.constant: 6, changes.flag: 6, changes.predicate: 6, changes.opcode: 3, changes.operand: 4,
    changes.undefined: 0.3, changes.branch: 3, changes.detour: 4, changes.classes: 1.5, changes.wrap: 1, update: 6,
    forward: 8, drop: 6, duplicate: 3, move: 12, write_back: 3, use_twice: 30, alignment: 3, metadata: 6, attribute: 3,
    effects: 1.5, interface: 0.4, clause: 12,
}  # fmt: skip


def mutate(random, function):
    """The function in a new module with one change, and the kind of that change."""
    others = [each for each in reached(function)[1:] if not each.name.startswith("llvm.")]
    for _ in range(30):
        victim = random.choice(others) if others and random.random() < 0.15 else function
        copy = copy_function(victim)
        copy.module = replace(victim.module, functions=dict(victim.module.functions))  # A change may declare more.
        if not (change := changes.change_once(random, copy, CHANGES) if copy.blocks else None):
            (change := effects)(random, copy, None)
        with suppress(InputError):  # It used a value before its definition, for example.
            return unit(function, {victim: copy}), change.__name__
    return function, "nothing"
