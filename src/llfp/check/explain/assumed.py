"""Where the source may break a promise of its own that is not modelled, so that a counterexample would not count."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, combinations, combinations_with_replacement, product
from typing import Literal, NamedTuple

from llfp.check.explain.whole_module import private_variables
from llfp.ieee.formats import INF, NAN
from llfp.ir import display_name
from llfp.ir.analysis.addresses import constants_in, symbols_in
from llfp.ir.analysis.operations import BITWISE, decode
from llfp.ir.analysis.uses import needed_by
from llfp.ir.catalogue import attributes
from llfp.ir.catalogue.effects import Effect, ruled_out, ruled_out_at
from llfp.ir.catalogue.treatment import Treatment
from llfp.ir.model import ConstantExpression, Instruction
from llfp.ir.types import PointerType, scalar_of
from llfp.kernel.contracts.calls import Calls
from llfp.kernel.contracts.comparison import Contracts
from llfp.kernel.contracts.handlers import handler_of
from llfp.kernel.contracts.headers import at_line
from llfp.kernel.contracts.metadata import tags_of
from llfp.kernel.contracts.places import PADDING, Place, Places
from llfp.kernel.contracts.runs import Runs, SideRun, argument_attributes, callee_of, described
from llfp.kernel.contracts.scopes import Scopes, separation
from llfp.kernel.sides import Sides
from llfp.semantics.behaviour import Behaviour
from llfp.semantics.function_flags import can_carry_flags, implied_flags
from llfp.semantics.state.blocks import arms
from llfp.semantics.state.history import Overwrite
from llfp.semantics.state.records import RESUME, Called
from llfp.semantics.state.values import Float, Int, Pointer
from llfp.semantics.state.world import ERRNO_BLOCK
from llfp.terms.bits import any_, eq, equals
from llfp.terms.floats import is_zero
from llfp.terms.term import FALSE, TRUE, Term

_PAIR_LIMIT = 2000
_EXCLUDED = {"nnan": NAN, "ninf": INF}
_Failures = Literal["anything", "all but floats", "memory", "memory before the return", "errno", "zeros", "integers"]
_DEAD_MEMORY: dict[str, _Failures] = {"dead_on_return": "memory", "dead_on_unwind": "memory before the return"}


class Doubt(NamedTuple):
    condition: Term
    reason: str
    about: _Failures | Instruction = "anything"
    """Which failures it casts doubt on. An instruction stands for the races of its store.

    What gives poison or undefined behaviour can decide a float too, and so is about anything."""


def _changes_memory(side: Behaviour) -> Term:
    return any_(each.changes_memory for each in side.trace.unknown_calls)


def _clash(ours: Iterable[Place], theirs: Iterable[Place]) -> Term:
    """That a place of one kind may overlap one of the other. Unrelated pointers are compared by object."""
    first, second = defaultdict[Term, list[Place]](list), defaultdict[Term, list[Place]](list)
    for found, places in ((first, ours), (second, theirs)):
        for each in places:
            found[each.block].append(each)
    within = [(first[block], second[block]) for block in first if block in second]
    if sum(len(a) * len(b) for a, b in within) > _PAIR_LIMIT:
        return TRUE
    overlaps = (a.overlaps(b) for each in within for a, b in product(*each) if a is not b)
    return any_([*(eq(a, b) for a, b in product(first, second) if a is not b), *overlaps])


def _of_aliasing(side: Behaviour, places: Places) -> Iterator[Doubt]:
    by_tag = defaultdict(list)
    for place in places.all:
        for tag in tags_of(place):
            by_tag[tag, place.writes].append(place)
    scoped = Scopes(places).classes()
    apart = [(by_tag[a], by_tag[b]) for a, b in combinations(by_tag, 2) if (a[1] or b[1]) and a[0].is_apart_from(b[0])]
    apart += [
        (scoped[a], scoped[b])
        for a, b in combinations_with_replacement(scoped, 2)
        if (a[1] or b[1]) and separation(a[0], b[0]) is not None
    ]
    reason = "only where pointers alias, which the source's metadata may rule out"
    for ours, theirs in apart:
        if calls := [each for each in ours + theirs if each.call]:
            yield Doubt(_changes_memory(side), reason)
            yield Doubt(any_(each.guard for each in calls), reason, "memory")
        yield Doubt(_clash(*([each for each in group if not each.call] for group in (ours, theirs))), reason)


def _of_invariant_loads(side: Behaviour, places: Places) -> Iterator[Doubt]:
    written = {each.block for each in places.all if each.writes and not each.call}
    for place in (each for each in places.all if "invariant.load" in each.instruction.metadata):
        changes = _changes_memory(side) | any_(eq(place.block, each) for each in written)
        reason = f"the source's `!invariant.load`{at_line(place.instruction.span)} is not modelled"
        yield Doubt(place.guard & changes, reason)


def _of_padding(contracts: Contracts, places: Places) -> Iterator[Doubt]:
    """A copy with `!tbaa.struct` need not move its padding, which matters wherever those bytes are seen or used."""
    if padding := [each for each in places.all if PADDING in each.facts]:
        runs = contracts.runs
        reason = f"the source's `!tbaa.struct`{at_line(padding[0].instruction.span)} is not modelled"
        both = (each for each in places.all + Places(runs.target, runs.as_in_source).all if PADDING not in each.facts)
        others = [each for each in both if each.is_part or "tbaa.struct" not in each.instruction.metadata]
        is_copied = any_(each.guard for each in padding)
        yield Doubt(_clash(padding, (each for each in others if not each.call)), reason)
        yield Doubt(is_copied & any_(each.guard for each in others if each.call), reason)
        yield Doubt(is_copied, reason, "all but floats")


def _promises_at(call: Called) -> set[str]:
    site, callee, marks = call.instruction.call, call.callee, argument_attributes(call)
    assert site
    found = {name for each in marks for name in each if attributes.PARAMETER[name] is Treatment.PROMISE}
    return found | ({"noalias"} & {*site.return_attributes, *(callee.return_attributes if callee else ())})


def _may_set_errno(call: Called) -> bool:
    assert call.instruction.call
    is_library = call.is_known and not callee_of(call).startswith("llvm.")
    return is_library and Effect.WRITES_ERRNO not in ruled_out_at(call.instruction.call, call.callee)


def _of_parameters(sides: Sides) -> Iterator[Doubt]:
    """What lies behind a `dead_on_*` parameter is dead whichever side writes it."""
    source, changes = sides.source, _changes_memory(sides.source) | _changes_memory(sides.target)
    for parameter in source.memory.outermost.parameters_with("dead_on_return", "dead_on_unwind", "nofree"):
        reason = f"the source's `{{}}` on parameter {parameter.number} is not modelled"
        if parameter.has("nofree"):
            yield Doubt(changes, reason.format("nofree"))
        ours, theirs = (
            [(a.guard & eq(a.pointer.block, parameter.start.block), a) for a in side.memory.accesses if a.writes]
            for side in (source, sides.target)
        )
        is_written = any_(when for when, _ in ours + theirs) | changes
        for name in filter(parameter.has, ("dead_on_return", "dead_on_unwind")):
            is_dead = TRUE if name == "dead_on_return" else any_(each.path for each in source.trace.unknown_calls)
            yield Doubt(is_written, reason.format(name), _DEAD_MEMORY[name])
            yield Doubt(equals(parameter.start.block, ERRNO_BLOCK), reason.format(name))
            yield from (
                Doubt(is_dead & when, reason.format(name), a.instruction) for when, a in theirs if a.instruction
            )


def _of_calls(contracts: Contracts) -> Iterator[Doubt]:
    side = contracts.runs.sides.source
    is_caught = any_(each.path for each in side.trace.steps if each.instruction.opcode == "landingpad")
    for call in side.trace.calls:
        if Effect.WRITES_ERRNO in side.memory.outermost.ruled_out and _may_set_errno(call):
            yield Doubt(call.path, f"{described(call)} may set `errno`, which the source rules out", "errno")
        for name in sorted(_promises_at(call)):
            reason = f"the source's `{name}` on {described(call)} is not modelled"
            matters = {"dead_on_unwind": is_caught, "nofree": _changes_memory(side)}.get(name, TRUE)
            yield Doubt(call.path & matters, reason)
            yield Doubt(call.path if name == "dead_on_unwind" else FALSE, reason, "memory before the return")
    for call in Calls(contracts.runs).undefined_in_source():
        yield Doubt(call.path, f"in the source, {described(call)} has another convention than its callee")


def _of_ranges(contracts: Contracts) -> Iterator[Doubt]:
    """An address with `inrange` may be stored and passed on, as that of a vtable is, but not accessed or examined."""
    side = contracts.runs.sides.source
    initial = (each for one in contracts.source.variables if one.initializer for each in constants_in(one.initializer))
    constants = [each for each in (*contracts.source.constants, *initial) if isinstance(each, ConstantExpression)]
    if names := {name for each in constants if each.instruction.detail for name in symbols_in(each)}:
        run = [each.instruction for each in side.trace.steps] + [each.instruction for each in constants]
        blocks = [block for block, each in side.memory.objects.items() if each.name in names]
        is_used = any_(a.guard & equals(a.pointer.block, each) for a in side.memory.accesses for each in blocks)
        yield Doubt(TRUE if any(map(_examines_an_address, run)) else is_used, "the source's `inrange` is not modelled")


def _examines_an_address(instruction: Instruction) -> bool:
    takes_pointers = any(isinstance(scalar_of(each.type), PointerType) for each in instruction.operands)
    return takes_pointers and instruction.opcode in ("icmp", "ptrtoint", "ptrtoaddr")


def _shows_its_operands(instruction: Instruction) -> bool:
    return bool(instruction.call) or instruction.opcode in ("ret", "store")


def _of_breaches(side: Behaviour) -> Iterator[Doubt]:
    """An address that is examined against `captures` is captured only if a value that is shown comes of it."""
    examining = {each.instruction for each in side.breaches if each.instruction}
    steps = side.trace.steps if examining else []
    operands = ((e.instruction, chain(e.lanes, *e.operands)) for e in steps if _shows_its_operands(e.instruction))
    varying = {each for each, lanes in operands if any(lane.terms()[1].value is None for lane in lanes)}
    capturing = set[Instruction]()
    for function in side.trace.functions_run if examining else ():
        showing = varying.intersection(function.instructions())
        capturing.update(filter(_examines_an_address, examining & needed_by(function, showing)))
    for each in side.breaches:
        if each.casts_doubt or each.instruction in capturing:
            yield Doubt(each.condition, f"the source {each.reason}")


def _of_results(side: Behaviour) -> Iterator[Doubt]:
    """Where a function that promises to create no poison gives some."""
    calls = (each for each in side.trace.calls if not each.is_known and each.callee)
    marked = {each.instruction for each in calls if each.callee and "nocreateundeforpoison" in each.callee.attributes}
    for step in side.trace.steps if marked else ():
        if step.instruction in marked:
            is_poison = any_(lane.poison for lane in step.lanes)
            yield Doubt(step.path & is_poison, "the source's `nocreateundeforpoison` is not modelled")


def _of_signed_zeros(side: Behaviour) -> Iterator[Doubt]:
    """SROA makes a `phi nsz` of a local, although the model frees no sign in a load or a store."""
    marked = (each for each in side.trace.functions_run if "nsz" in implied_flags(each))
    if any(each.opcode == "alloca" for function in marked for each in function.instructions()):
        reason = 'only in the sign of a zero, which `"no-signed-zeros-fp-math"` may free in a local'
        yield Doubt(TRUE, reason, "zeros")
        for step in (each for each in side.trace.steps if each.instruction.opcode in ("load", "bitcast")):
            is_load = step.instruction.opcode == "load"
            lanes = step.lanes if is_load else step.operands[0]
            has_zero = step.path & any_(is_zero(each.number) for each in lanes if isinstance(each, Float))
            yield Doubt(has_zero, reason, "integers" if is_load else "anything")


def _of_special_values(side: Behaviour) -> Iterator[Doubt]:
    """Code generation holds every value to these attributes, even where an instruction can carry no flag."""
    for function in (each for each in side.trace.functions_run if implied_flags(each) & _EXCLUDED.keys()):
        classes = sum(_EXCLUDED.get(flag, 0) for flag in implied_flags(function))
        own = (each for each in function.instructions() if not function.module.defines(each.callee_name or ""))
        unflagged = {each for each in own if not can_carry_flags(each)}
        seen = [(e.path, lanes) for e in side.trace.steps if e.instruction in unflagged for lanes in e.operands]
        seen += [(each.guard, each.values) for each in side.events if function is side.trace.function]
        floats = ((when, lane) for when, lanes in seen for lane in lanes if isinstance(lane, Float))
        is_special = any_(when & ~lane.poison & lane.has_class(classes) for when, lane in floats)
        yield Doubt(is_special, "only on a NaN or an infinity, which the source's attributes may rule out")


def _of_volatile_accesses(side: Behaviour) -> Iterator[Doubt]:
    """LLVM takes one to synchronise, and to touch memory that the module cannot access."""
    if steps := [each for each in side.trace.steps if "volatile" in each.instruction.flags]:
        sites = (each.instruction.call for each in side.trace.calls if each.steps and each.instruction.call)
        marks = [each.attributes for each in side.trace.functions_run] + [each.attributes for each in sites]
        if any("nosync" in each or Effect.WRITES_INACCESSIBLE in ruled_out(each) for each in marks):
            yield Doubt(any_(each.path for each in steps), "the source's attributes may rule out a volatile access")


def _of_endless_loops(side: Behaviour) -> Iterator[Doubt]:
    """A loop may become part of a function that must make progress, by inlining."""
    if len({"mustprogress" in each.attributes for each in side.trace.functions_run}) > 1:
        yield Doubt(side.diverges, "only where the source never ends, although it must make progress")


def _of_canonicalizations(side: Behaviour) -> Iterator[Doubt]:
    """LangRef lets one be dropped where floating-point operations consume it, and any later one may."""
    library = {each.instruction for each in side.trace.calls if each.is_known and "." not in callee_of(each)}
    is_consumed = False
    for step in reversed(side.trace.steps):
        op = decode(step.instruction)
        if op and op.name == "canonicalize":
            pairs = zip(step.operands[0], step.lanes, strict=True) if is_consumed else ()
            changes = (
                a.is_signalling | ~eq(a.number, b.number) for a, b in pairs if type(a) is Float and type(b) is Float
            )
            yield Doubt(step.path & any_(changes), "a `canonicalize` that only arithmetic consumes may be dropped")
        else:
            is_consumed |= op.name not in BITWISE if op else step.instruction in library


def _of_restricted_callees(run: SideRun) -> Iterator[Doubt]:
    """Only the outermost function's `noalias` parameters are hidden from unknown calls."""
    changes = defaultdict(list)
    for effects in run.trace.unknown_calls:
        changes[effects.instruction].append(effects.changes_memory)
    for call in filter(run.is_unknown, run.trace.calls):
        for outer in (each.call for each in run.stack_of(call) if each.call):
            if any("noalias" in each for each in argument_attributes(outer)):
                reason = f"the source's `noalias` on {described(outer)} is not modelled across the calls that it makes"
                yield Doubt(any_(changes[call.instruction]), reason)
                yield Doubt(call.path, reason, "memory before the return")


def _of_restricted_parameters(side: Behaviour) -> Iterator[Doubt]:
    """The model shows a callee the whole object of a `noalias` parameter, which may hold more, or be `errno`."""
    calls = any_(each.path for each in side.trace.unknown_calls)
    for parameter in side.memory.outermost.parameters_with("noalias"):
        block = parameter.start.block
        others = {each.pointer for each in side.memory.accesses} if calls is not FALSE else ()
        is_shared = any_(eq(each.block, block) & ~side.memory.is_based_on(each, parameter) for each in others)
        reason = f"only where the object of the source's `noalias` parameter {parameter.number} has another use"
        yield Doubt(calls & (is_shared | equals(block, ERRNO_BLOCK)), reason)
        changes = (each.guard & each.covers(block) for each in side.memory.history if isinstance(each, Overwrite))
        reason = f"only where a callee writes what the source's `noalias` parameter {parameter.number} points to"
        yield Doubt(any_(changes) & _changes_memory(side) if parameter.has("readonly") else FALSE, reason)


def _of_escapes(sides: Sides) -> Iterator[Doubt]:
    """The model lets a pointer escape even by a use that is dead, so a callee may reach it on one side alone."""
    source, target = sides.source, sides.target
    blocks = [source.memory.share(source.memory.pointer(each)) for each in list(source.memory.shared_numbers)]
    blocks += (each.start for each in source.memory.outermost.parameters_with("noalias"))
    theirs = {(each.name, each.position): each for each in target.events}
    reason = "only where a pointer escapes on one side alone, perhaps by a use that is dead"
    for ours, pointer in product(source.events, blocks):
        if (other := theirs.get((ours.name, ours.position))) and ours.sees and other.sees:
            own = source.memory.as_own(pointer).block
            differs = ours.guard & (ours.sees(own) ^ other.sees(target.memory.as_own(pointer).block))
            written = any_(each.guard for each in source.memory.accesses if each.writes and each.pointer.block is own)
            yield Doubt(differs & (_changes_memory(source) | _changes_memory(target)), reason)
            yield Doubt(differs & written, reason, "memory before the return")
    for each in target.memory.accesses if target.memory.captured else ():
        if each.writes and each.instruction:
            yield Doubt(each.guard & each.is_private, "no other thread sees a local until it escapes", each.instruction)


def _of_exceptions(runs: Runs) -> Iterator[Doubt]:
    """A landing pad that only resumes may be dropped, along with its `invoke`."""

    def caught(run: SideRun) -> Iterator[str]:
        for call in filter(run.is_unknown, run.trace.calls):
            assert call.instruction.call
            if Effect.UNWINDS not in ruled_out_at(call.instruction.call, call.callee) and handler_of(run, call):
                yield callee_of(call)

    ours, theirs = sorted(caught(runs.source)), sorted(caught(runs.target))
    events = runs.sides.source.events + runs.sides.target.events if ours != theirs else []
    reason = "an exception that is caught and thrown again is taken for a new one"
    yield Doubt(any_(each.guard for each in events if each.name == RESUME), reason)


def _of_unknown_callees(run: SideRun) -> Iterator[Doubt]:
    """The model shows a callee what all its arguments point to."""
    for call in filter(run.is_unknown, run.trace.calls):
        if any("writeonly" in each or "readnone" in each for each in argument_attributes(call)):
            reason = f"{described(call)} does not read through one of its arguments"
            yield Doubt(call.path, reason, "memory before the return")


def _of_synchronisation(sides: Sides) -> Iterator[Doubt]:
    """LLVM moves a store across a callee that cannot reach its memory, though that callee may release a lock."""
    calls = (each for each in sides.source.trace.calls if each.events and each.instruction.call)
    limits = ((e.path, ruled_out_at(e.instruction.call, e.callee)) for e in calls if e.instruction.call and not e.steps)
    is_made = any_(path for path, each in limits if Effect.WRITES_OTHER in each and Effect.SYNCHRONISES not in each)
    for store in sides.target.memory.accesses if is_made is not FALSE else ():
        if store.writes and store.instruction:
            yield Doubt(is_made, "only where a callee that writes little memory synchronises", store.instruction)


def _of_private_variables(contracts: Contracts) -> Iterator[Doubt]:
    """LLVM may see that no pointer from elsewhere, and no function of another module, can reach one."""
    sides = contracts.runs.sides
    blocks = {arm for each in sides.source.memory.accesses for arm in arms(each.pointer.block) if arm.value is None}
    for variable in private_variables(contracts.source):
        if variable.name in sides.world.blocks and not contracts.source.address_matters(variable.name):
            is_aliased = any_(equals(each, sides.world.blocks[variable.name]) for each in blocks)
            reason = f"only where other code reaches {display_name(variable.name)}, which is internal"
            yield Doubt(is_aliased | _changes_memory(sides.source), reason)
            # `ipsccp` bounds an integer by all the stores in the module, so only its first value is sure to occur.
            reason = f"only where {display_name(variable.name)} has a value that the module may never give it"
            block, first = sides.world.blocks[variable.name], getattr(variable.initializer, "bits", 0)
            for step in (each for each in sides.source.trace.steps if each.instruction.opcode == "load"):
                is_its = any_(equals(each.block, block) for each in step.operands[0] if isinstance(each, Pointer))
                differs = any_(each.poison | ~equals(each.bits, first) for each in step.lanes if isinstance(each, Int))
                # `globals-aa` knows a pointer that is only ever given new allocations.
                held = {arm for each in step.lanes if isinstance(each, Pointer) for arm in arms(each.block)}
                is_shared = any_(eq(a, b) for a, b in product(held & blocks, blocks - held))
                yield Doubt(step.path & is_its & (differs | is_shared), reason)


def doubts_from_promises(sides: Sides) -> list[Doubt]:
    contracts = Contracts(sides)
    places = Places(contracts.runs.source)
    found = [
        *_of_aliasing(sides.source, places),
        *_of_invariant_loads(sides.source, places),
        *_of_padding(contracts, places),
        *_of_parameters(sides),
        *_of_calls(contracts),
        *_of_ranges(contracts),
        *_of_breaches(sides.source),
        *_of_results(sides.source),
        *_of_signed_zeros(sides.source),
        *_of_special_values(sides.source),
        *_of_volatile_accesses(sides.source),
        *_of_endless_loops(sides.source),
        *_of_canonicalizations(sides.source),
        *_of_restricted_callees(contracts.runs.source),
        *_of_restricted_parameters(sides.source),
        *_of_escapes(sides),
        *_of_exceptions(contracts.runs),
        *_of_unknown_callees(contracts.runs.source),
        *_of_synchronisation(sides),
        *_of_private_variables(contracts),
    ]
    return [each for each in found if each.condition is not FALSE]
