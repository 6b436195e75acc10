"""The intrinsics that speak to the compiler: assumptions, hints, markers and traps."""

from llfp.ir.analysis.address_uses import is_only_accessed
from llfp.ir.analysis.addresses import symbols_in
from llfp.ir.analysis.callgraph import reached_instructions
from llfp.ir.analysis.cfg import natural_loops
from llfp.ir.catalogue.effects import Effect
from llfp.ir.model import Aggregate, Keyword, Scalar, Splat, Value
from llfp.semantics.instructions.accesses import the_pointer
from llfp.semantics.instructions.integers import loses_bits
from llfp.semantics.operation import Definitions, Operation
from llfp.semantics.state.blocks import outlives_return
from llfp.semantics.state.values import Int, Lanes, Pointer
from llfp.terms.bits import boolean, equals, ite, plus, resize, top_bit
from llfp.terms.term import FALSE, TRUE, constant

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


@DEFINITIONS.whole("experimental.convergence.entry", "experimental.convergence.anchor")
@DEFINITIONS.whole("fake.use", "var.annotation", "prefetch", "set.loop.iterations")
def hint(op: Operation, *operands: Lanes) -> Lanes:
    """These speak only to a debugger, a cache or a back end. A token has no lanes."""
    return []


@DEFINITIONS.whole("test.set.loop.iterations", "test.start.loop.iterations")
def enters_loop(op: Operation, count: Lanes) -> Lanes:
    test = Int(~equals(op.machine.bits_of(count[0]), 0), count[0].poison)
    return [*count, test] if "start" in op.name else [test]


@DEFINITIONS.whole("experimental.widenable.condition", "allow.ubsan.check")
def either_way(op: Operation, *kind: Lanes) -> Lanes:
    return [Int(op.machine.choices.make("condition"))]


@DEFINITIONS.whole("launder.invariant.group", "strip.invariant.group")
def group_barrier(op: Operation, pointer: Lanes) -> Lanes:
    """A pointer that gets out may meet the metadata in a caller or a callee."""
    is_marked = any("invariant.group" in each.metadata for each in reached_instructions(op.machine.function))
    if is_marked or not is_only_accessed(op.function, op.instruction):
        op.machine.cannot_prove("which pointers `!invariant.group` tells apart is not modelled")
    return pointer


@DEFINITIONS.whole("invariant.start", "invariant.end")
def invariant_marker(op: Operation, *operands: Lanes) -> Lanes:
    """Writes between the markers are not held against a side. Both must pass the same markers with the same memory."""
    machine, pointer = op.machine, the_pointer(operands[-1])
    if not machine.world.program_start:
        machine.cannot_refute("what `llvm.invariant.start` promises is not modelled")
        machine.memory.escape(pointer)
        position = machine.emit(f"call of @llvm.{op.name}", [*operands[-2], machine.memory.lend(pointer)], False)
        machine.synchronise()  # so that no store moves in between the markers
        if op.name == "invariant.start":
            return machine.responses("invariant marker", op.type, position)
        machine.emit("end of an invariant", [machine.memory.share(the_pointer(operands[0]))], False, None)
    return machine.filled(op.type)


@DEFINITIONS.whole("objectsize")
def object_size(op: Operation, pointers: Lanes, wants_least: Lanes, null_is_unknown: Lanes, _: Lanes) -> Lanes:
    """Any bound on the bytes that are left, from below or from above."""
    machine, memory, pointer = op.machine, op.machine.memory, the_pointer(pointers)
    unknown = constant(op.width, 0 if op.immediate(wants_least[0]) else -1)
    if machine.world.program_start:
        return [Int(unknown)]
    place, claim = memory.located(pointer), machine.choices.make("size", pointer.offset, unknown, width=op.width)
    room, fits = resize(claim, pointer.offset.sort), ~loses_bits(claim, pointer.offset.sort, False)
    if unknown.value:
        holds = ~fits | top_bit(room) | ~memory.dereferenceable(place, plus(room, 1))
    else:
        holds = fits & memory.dereferenceable(place, room)
    of_null = unknown if op.immediate(null_is_unknown[0]) or pointer.space else constant(op.width, 0)
    machine.doubt(machine.path & (pointer.poison | pointer.is_null), "only where `llvm.objectsize` has no object")
    return [Int(ite(pointer.is_null, of_null, ite(holds, claim, unknown)))]
