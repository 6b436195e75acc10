"""Uses of the floating-point environment that the code around them was not compiled for."""

from collections.abc import Iterator
from heapq import heappop, heappush

from llfp.analysis.effects import SETS_ROUNDING
from llfp.ieee.rounding import MODE_NAMES, MODES, NEAREST
from llfp.ieee.targets import target_of
from llfp.ir.analysis.cfg import reverse_postorder, successors
from llfp.ir.analysis.constants import format_of, uniform_bits, width_of
from llfp.ir.analysis.effects import may_touch_environment
from llfp.ir.analysis.operations import operations
from llfp.ir.catalogue.c_library import c_library, glibc_fenv
from llfp.ir.catalogue.intrinsics import intrinsic_name
from llfp.ir.catalogue.operations import FENV_FUNCTIONS
from llfp.ir.model import Block, ConstantExpression, Function, Instruction, Module
from llfp.lint.checks.strict import is_plain_arithmetic
from llfp.lint.ssa.body import Hit, SsaBody, math_function

_READS_FLAGS = {"fetestexcept", "fegetexceptflag"}
_HARMLESS_ALONE = {"fegetround", "fegetmode", "fegetexcept", "feraiseexcept"}
"""C allows these without `FENV_ACCESS`. They matter only as a sign that nearby arithmetic expects more."""
_ACCESSES = {*FENV_FUNCTIONS, *SETS_ROUNDING, "llvm.get.fpenv"}

Modes = dict[int, Instruction] | None
"""The modes that may be in force, each with a call that sets it; or None if it may be any."""


def _access(instruction: Instruction) -> str:
    """The function of `<fenv.h>`, or the intrinsic like one, that is called here."""
    name = intrinsic_name(instruction.callee_name or "") if instruction.call else ""
    return name if name in _ACCESSES else ""


def forwarded_access(function: Function) -> str:
    """What a function does to the environment on its caller's behalf, if it does nothing else of note."""
    found = ""
    for each in function.instructions():
        name = _access(each)
        if any(format_of(value.type) for value in (each, *each.operands)):
            return ""
        if not name and each.call and not (each.callee_name or "").startswith(("llvm.", "__clang_call_terminate")):
            return ""
        found = name if name and name not in _HARMLESS_ALONE else found
    return found


def unannounced_accesses(function: Function, forwarders: dict[str, str]) -> Iterator[Hit]:
    """`forwarders` has the `forwarded_access` of the functions that are called in this module."""
    calls = [
        (each, name)
        for each in function.instructions()
        if each.call and (name := _access(each) or forwarders.get(each.callee_name or ""))
    ]
    if not calls or function.name in forwarders:
        return
    decoded = [op for _, op in operations(function)]
    constrained = [op for op in decoded if op.constrained]
    computes = any(map(is_plain_arithmetic, decoded))
    for call, name in calls:
        what = f"{name} is called" if _access(call) else f"this call reaches {name}"
        if "strictfp" not in function.attributes and not constrained:
            if computes or name not in _HARMLESS_ALONE:
                message = f"{what} without FENV_ACCESS, so arithmetic may be folded or moved across it"
                yield Hit("missing-fenv-access", call, message)
        elif name in _READS_FLAGS and constrained and not any(op.is_strict for op in constrained):
            message = f"{what}, but no operation here has strict exceptions, so their flags may be lost"
            yield Hit("missing-fenv-access", call, message)


def rounding_mismatches(body: SsaBody) -> Iterator[Hit]:
    """Only where every path sets another mode: correlated branches would give a laxer rule false positives."""
    function = body.function
    static = {each: op for each, op in body.operations.items() if op.constrained and op.rounding in MODE_NAMES}
    if not static or not any(_access(each) in SETS_ROUNDING for each in body.instructions):
        return
    changes = dict(_changes(body))
    for block, modes in _modes_at_entry(function, changes).items():
        for each in block.instructions:
            modes = changes.get(each, modes)
            if modes and (op := static.get(each)) and MODE_NAMES.index(op.rounding) not in modes:
                names = " or ".join(MODE_NAMES[mode] for mode in sorted(modes))
                message = f"{op.name} assumes round.{op.rounding}, but the mode was set to {names} ({{there}})"
                yield Hit("rounding-mismatch", each, f"{message}: undefined behaviour", related=modes[min(modes)])


def _changes(body: SsaBody) -> Iterator[tuple[Instruction, Modes]]:
    function, module = body.function, body.function.module
    for each in body.instructions:
        if (name := _access(each)) in SETS_ROUNDING:
            mode = _mode_set(module, name, each)
            yield each, None if mode is None else {mode: each}
        elif each.call and not (name or each in body.expanded or math_function(module, each)):
            reads_only = each.callee_name in ("llvm.get.rounding", "llvm.flt.rounds")
            if not reads_only and may_touch_environment(function, each):
                yield each, None


def _mode_set(module: Module, name: str, call: Instruction) -> int | None:
    if name.startswith("llvm.reset."):
        return NEAREST
    if len(call.operands) != 1:
        return None
    argument, library, target = call.operands[0], c_library(module.triple), target_of(module.triple)
    # A triple that names no C library is taken to have the processor's usual codes.
    header = glibc_fenv(target.name) if target and not library.name else library.fenv
    code = uniform_bits(argument)
    if name == "llvm.set.rounding":
        return code if code in MODES else None
    if header is None:
        return None
    if name == "fesetround":
        return header.mode_codes.index(code) if code in header.mode_codes else None
    if type(argument) is ConstantExpression and argument.instruction.opcode == "inttoptr":
        number = argument.instruction.operands[0]
        return NEAREST if uniform_bits(number) == (1 << width_of(number.type)) - 1 else None  # FE_DFL_ENV
    return None


def _modes_at_entry(function: Function, changes: dict[Instruction, Modes]) -> dict[Block, Modes]:
    order, edges = reverse_postorder(function), successors(function)
    rank = {block: place for place, block in enumerate(order)}
    found: dict[Block, Modes] = {order[0]: None}
    pending = [0]
    while pending:
        block = order[heappop(pending)]
        modes = found[block]
        for each in block.instructions:
            modes = changes.get(each, modes)
        for successor in edges[block]:
            before = found.get(successor, {})
            if before is not None and (modes is None or modes.keys() - before.keys()):
                found[successor] = None if modes is None else modes | before
                heappush(pending, rank[successor])
    return found
