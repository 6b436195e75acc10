"""The passes `strictify` and `unstrictify`, between plain operations and constrained ones."""

from collections.abc import Iterable
from dataclasses import replace

from llfp.analysis.classes import Classes
from llfp.ieee.formats import SNAN
from llfp.ir.analysis.constants import format_of, uniform
from llfp.ir.analysis.effects import may_touch_environment
from llfp.ir.analysis.operations import CONSTRAINABLE, FloatOperation, decode, operations
from llfp.ir.catalogue.effects import INACCESSIBLE_ACCESSES, allow
from llfp.ir.model import REPLACEABLE, Attributes, Function, Instruction
from llfp.ir.transform.respelling import respell
from llfp.ir.types import IntType, VectorType
from llfp.opt.context import Context
from llfp.opt.editor import Editor

_SCALAR_ONLY = ("lrint", "llrint", "lround", "llround")


def _has_constrained_form(op: FloatOperation) -> bool:
    if op.name == "powi":
        return op.operands[1].type == IntType(32)
    return op.name in CONSTRAINABLE and not (op.name in _SCALAR_ONLY and isinstance(op.type, VectorType))


def constrain(function: Function, instructions: Iterable[Instruction], editor: Editor) -> list[Instruction]:
    """Spell instructions of a `strictfp` function as strict code must, in the default environment.

    Gives the operations that are now constrained.
    """
    converted = []
    for instruction in instructions:
        op = decode(instruction)
        if op and op.predicate in ("true", "false"):
            editor.replace(instruction, uniform(op.type, op.predicate == "true"))
        elif op and not op.constrained and _has_constrained_form(op):
            respell(function, instruction, replace(op, constrained=True))
            converted.append(instruction)
        elif instruction.call:
            instruction.call.attributes["strictfp"] = ""
    return converted


def _admit_environment(attributes: Attributes) -> None:
    """LLVM counts the environment as memory, which constrained operations read and write."""
    attributes.pop("speculatable", None)
    allow(attributes, INACCESSIBLE_ACCESSES)


def strictify(function: Function, context: Context) -> bool:
    def is_done(instruction: Instruction) -> bool:
        op = decode(instruction)
        if op and not op.constrained and _has_constrained_form(op):
            return False
        return not instruction.call or "strictfp" in instruction.call.attributes

    if "strictfp" in function.attributes and all(map(is_done, function.instructions())):
        return False
    function.attributes["strictfp"] = ""
    _admit_environment(function.attributes)
    editor = Editor(function)
    converted = constrain(function, function.instructions(), editor)
    editor.finish()

    def use_requested_environment() -> None:
        for instruction in converted:
            if op := decode(instruction):
                respell(function, instruction, replace(op, rounding=context.rounding, exceptions=context.exceptions))

    if converted and (context.rounding, context.exceptions) != ("tonearest", "ignore"):
        context.restate(function, use_requested_environment)
    environment = f"round.{context.rounding} and fpexcept.{context.exceptions}"
    context.remark(function, None, "strictify", f"is strictfp, with {len(converted)} more under {environment}")
    return True


Obstacle = tuple[Instruction, str]


def _outside_default_environment(context: Context) -> dict[str, Obstacle]:
    """For each function that may need another environment or disturb it, the first instruction to blame."""
    found: dict[str, Obstacle] = {}
    callers: dict[str, list[tuple[str, Instruction]]] = {}
    for name, function in context.functions.items():
        for instruction in function.instructions():
            callee = context.functions.get(instruction.callee_name or "")
            if (op := decode(instruction)) and op.constrained and not op.in_default_environment:
                found.setdefault(name, (instruction, "is not in the default environment"))
            elif callee and callee.linkage not in REPLACEABLE:
                callers.setdefault(callee.name, []).append((name, instruction))
            elif "strictfp" in function.attributes and may_touch_environment(function, instruction):
                found.setdefault(name, (instruction, "may read or change the environment"))
    pending = list(found)
    while pending:
        for name, instruction in callers.get(pending.pop(), ()):
            if name not in found:
                found[name] = instruction, "may read or change the environment"
                pending.append(name)
    return found


def _passes_signalling_nan(function: Function, context: Context) -> Obstacle | None:
    analysis = Classes(function, context.rules)
    for instruction in analysis.walk():
        op = decode(instruction)
        quiets = op and format_of(op.type) and analysis.evaluator.must_quiet(op)
        if op and quiets and any(each.classes & SNAN for each in analysis.operands_of(op)):
            return instruction, "quiets a signalling NaN that a plain operation may pass (see --constrained-nan plain)"
    return None


def unstrictify(function: Function, context: Context) -> bool:
    constrained = [(instruction, op) for instruction, op in operations(function) if op.constrained]
    if not (constrained or "strictfp" in function.attributes):
        return False
    obstacle = context.once(_outside_default_environment).get(function.name)
    if obstacle := obstacle or _passes_signalling_nan(function, context):
        context.remark(function, obstacle[0], "unstrictify", obstacle[1], declined=True)
        return False

    def assume_default_environment() -> None:
        function.attributes.pop("strictfp", None)
        for instruction in function.instructions():
            if instruction.call:
                instruction.call.attributes.pop("strictfp", None)

    context.restate(function, assume_default_environment)
    for instruction, op in constrained:
        respell(function, instruction, replace(op, name=op.name.replace("fcmps", "fcmp"), constrained=False))
    context.remark(function, None, "unstrictify", f"is plain, with {len(constrained)} fewer constrained")
    return True
