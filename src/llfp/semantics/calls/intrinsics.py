"""The intrinsics that compute nothing: assumptions, hints and traps."""

from llfp.ir.analysis.addresses import symbols_in
from llfp.ir.analysis.cfg import natural_loops
from llfp.ir.catalogue.effects import Effect
from llfp.ir.model import Aggregate, Keyword, Scalar, Splat, Value
from llfp.semantics.operation import Definitions, Operation
from llfp.semantics.state.blocks import outlives_return
from llfp.semantics.state.values import Int, Lanes, Pointer
from llfp.terms.bits import boolean, equals
from llfp.terms.term import FALSE, TRUE

DEFINITIONS = Definitions()


@DEFINITIONS.whole("assume")
def assume(op: Operation, condition: Lanes) -> Lanes:
    [lane] = op.machine.well_defined(condition, "assumes poison or undef")
    op.machine.undefined_if(~op.machine.bits_of(lane), "assumes something false")
    return []


@DEFINITIONS.whole("is.constant")
def is_constant(op: Operation, value: Lanes) -> Lanes:
    """True of a literal, and false of what names a global. Otherwise it may come true as an optimizer learns more."""
    written = op.written[0]
    if _is_literal(written) or any(symbols_in(written)):
        return [Int(boolean(_is_literal(written)))]
    machine = op.machine
    is_folded = boolean(machine.world.program_start or all(t.value is not None for a in value for t in a.terms()))
    if is_folded is FALSE:
        is_folded = machine.world.response("is inlined with constants", 1)
        machine.doubt(~is_folded, "only where the argument of `llvm.is.constant` never becomes one")
    for each in value:
        is_folded &= equals(each.block, 0) if isinstance(each, Pointer) else TRUE  # no object's address is manifest
    return [Int(is_folded & machine.choices.make("constant"))]


def _is_literal(value: Value) -> bool:
    if isinstance(value, Aggregate | Splat):
        return all(map(_is_literal, value.elements if isinstance(value, Aggregate) else [value.element]))
    return isinstance(value, Scalar) or (isinstance(value, Keyword) and value.word in ("null", "zeroinitializer"))


@DEFINITIONS.whole("trap", "debugtrap", "ubsantrap", "sideeffect")
def visible_effect(op: Operation, *operands: Lanes) -> Lanes:
    machine, values = op.machine, [lane for each in operands for lane in each]
    sees = outlives_return if op.name == "debugtrap" else None  # a debugger may look, and need not go on
    position = machine.emit(f"call of @llvm.{op.name}", values, op.name != "sideeffect", sees)
    machine.does(Effect.WRITES_INACCESSIBLE)
    if op.name == "sideeffect" and not (machine.world.program_start or natural_loops(op.function).loops):
        machine.cannot_refute("no program can observe `llvm.sideeffect` outside a loop")
    stays = boolean(op.name in ("trap", "ubsantrap"))
    if op.name == "debugtrap" and not machine.world.program_start:
        stays = machine.world.response(Effect.NEVER_RETURNS, 1, position, role="rare")
    if stays is not FALSE:
        machine.does(Effect.NEVER_RETURNS, stays)
        machine.stop_if(stays)
    return []


@DEFINITIONS.whole("fake.use")
def fake_use(op: Operation, *operands: Lanes) -> Lanes:
    """It only keeps values alive for a debugger."""
    return []
