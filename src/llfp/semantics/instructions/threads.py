"""Memory that other threads share: what an atomic operation finds there, shows to them, and lets them do.

An atomic operation is an event. What it finds, and what its bytes hold afterwards, are answers of the rest of the
program that depend on its position. So a target must write the right value whatever is read.
"""

from collections.abc import Mapping

from llfp.ir.catalogue.atomics import SINGLE_THREAD, SYNCHRONISING, SYSTEM, Atomic, Ordering, scopes_within
from llfp.ir.catalogue.effects import OTHER_ACCESSES, WRITES, Effect
from llfp.semantics.machine import Machine
from llfp.semantics.memory import promises
from llfp.semantics.state.blocks import same_block
from llfp.semantics.state.records import ATOMIC, EVERY_SCOPE, SCOPE
from llfp.semantics.state.values import Lanes, Pointer
from llfp.terms.term import FALSE, TRUE, Term

Guarantees = dict[str, Term]


def of_scope(machine: Machine, scope: str) -> Guarantees:
    if scope == SYSTEM:
        return {EVERY_SCOPE: TRUE}
    if (inner := scopes_within(scope, machine.function.module.triple)) is None:
        machine.cannot_refute(f'what the scope "{scope}" includes is not known')
    return {f'{SCOPE} "{each}"': TRUE for each in inner or (scope, SINGLE_THREAD)}


def _hold_to_attributes(machine: Machine, atomic: Atomic, synchronises: Term) -> None:
    machine.does(Effect.SYNCHRONISES, synchronises if atomic.scope != SINGLE_THREAD else FALSE)
    for frame in machine.frames:
        # To LLVM an ordered load writes memory, and a fence accesses all of it.
        if (frame.ruled_out >= WRITES and atomic.ordering) or (frame.ruled_out & OTHER_ACCESSES and not atomic.size):
            machine.promise(key := (frame.key, "orders memory"), machine.path)
            machine.breach(key, TRUE, "orders accesses that its `memory` attribute hides", is_sure=False)


def interact(
    machine: Machine,
    atomic: Atomic,
    name: str,
    shown: Lanes,
    guarantees: Mapping[str, Term],
    ordering: Ordering,
    place: Pointer | None = None,
) -> Term:
    """Record the event, and give its position. `ordering` is the strongest that it may have."""
    memory, world, reach = machine.memory, machine.world, machine.memory.within_reach()
    # Where one side is ordered more strongly, the other must meet the same changes. They may always be none.
    # A relaxed write may hand over a local that an earlier fence has released.
    is_ordered = bool(ordering & SYNCHRONISING or world.lowered or (atomic.writes and memory.captured))

    def is_seen(block: Term) -> Term:
        return (reach(block) if is_ordered else FALSE) | (same_block(block, place.block) if place else FALSE)

    if is_ordered:
        promises.lose_sight(memory, of_accesses=True)
    position, events = machine.emit(f"{ATOMIC} {name}", shown, False, is_seen), machine.behaviour.events
    events[-1] = events[-1]._replace(guarantees={**guarantees, **of_scope(machine, atomic.scope)})
    machine.behaviour.readings.update(filter(None, world.lowered))
    synchronises = world.response("another thread synchronises", 1, position, role="rare")
    _hold_to_attributes(machine, atomic, synchronises if ordering & SYNCHRONISING else FALSE)
    changes = machine.path & world.response("another thread changes memory", 1, position, role="rare")
    if is_ordered:  # After a release too: a load that sinks past one may race with whoever has acquired.
        memory.overwrite(changes, reach, position)
        machine.doubt(changes, "only where another thread changes memory, which may be a race")
        memory.may_free(changes, reach, position)
        machine.synchronise()
    return position
