"""Guessing bounds on the integers of a loop, from the summaries of the source's and the target's."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product

from llfp.kernel.simulation.arithmetic import Arithmetic
from llfp.kernel.simulation.lanes import UNSIGNED, Integer, Lanes
from llfp.kernel.simulation.state import State
from llfp.solver.polynomials import (
    ONE,
    ZERO,
    Polynomial,
    Substitution,
    at_least,
    atom_of,
    is_zero,
    remainder,
    unknowns_of,
    within,
)
from llfp.tactics.loop_summaries import Summary
from llfp.terms.bits import all_
from llfp.terms.term import TRUE, Term


def bounds_of_counters(state: State, counter: Polynomial, ours: Summary, theirs: Summary) -> list[Term]:
    """That the target's tests have let it come this far."""
    registers, wide = state.target.registers, state.setting.layout.pointer_width()
    before, found = Substitution({atom_of(counter): counter - 1}), list[Term]()
    margins = theirs.margins
    # A limit that may have its top bit set is compared without a sign.
    slots = theirs.registers.slots.items()
    compared = {name for atom, (name, _) in slots if any(atom in each.linear.unknowns for each, _ in margins)}
    limits = {name: lanes for name, lanes in registers.items() if name not in theirs.variables}
    unsigned: dict[str, Lanes] = {
        name: [Integer(lane.width, Arithmetic(state.facts).read(lane, UNSIGNED))]
        for name, (lane, *_) in limits.items()
        if name in compared and isinstance(lane, Integer)
        if not state.facts.holds(within(lane.value, 0, (1 << lane.width) - 1))
    }
    for now in (theirs.at(registers), *[theirs.at(registers | unsigned)] * bool(unsigned)):
        for margin, is_exact in margins:
            value = now(margin)
            if is_exact:
                found.append(at_least(value if (value - before(value)).limits[1] <= 0 else -value))
            else:
                found += at_least(before(value), 1), is_zero(counter) | at_least(before(value), 1)
    for margin in (each for each, is_exact in margins if is_exact and theirs.growth(each).value in (1, -1)):
        # A counter that starts with its top bit set has so much further to go.
        left = Substitution({atom_of(counter): ZERO})(theirs.at(registers)(margin)) * -theirs.growth(margin)
        lanes = [registers[name][place] for atom, (name, place) in slots if atom in margin.linear.unknowns]
        is_from_afar = any(name in theirs.variables for name in compared) and theirs.growth(margin).value == -1
        if is_from_afar and not state.facts.holds(at_least(left)):
            found.append(at_least(remainder(left, 1 << max(getattr(e, "width", wide) for e in lanes)) - counter))
    # A wide counter may be kept from wrapping only by what the source does with it.
    strides = [each.stride.value for each in ours.streams(state)]
    is_strided = not any(strides) and (None in strides or not ours.is_affine(state))
    counters = ours.steps if not margins or (unsigned and not is_strided) else {}
    for lane in (state.source.registers[name][place] for name, place in counters):
        if isinstance(lane, Integer) and (lane.width == wide or _is_tested_as_a_float(theirs)):
            found.append(within(lane.value, -1 << lane.width - 1, (1 << lane.width - 1) - 1))
    if ours.loop.children:  # a row's index is a product that may wrap
        starts = (each.offsets[0] for each in ours.streams(state) if each.stride.value is None)
        bounds = (within(each, -1 << wide, 1 << wide) for each in starts)
        found += [
            each for each in bounds if state.facts.simplified(each) is not TRUE and _has_wide_counter(state, ours)
        ]
    return found


def bounds_in_memory(state: State, ours: Summary) -> Iterator[tuple[object, Term]]:
    """A counter is below a limit that the source loads anew for each test."""
    if ours.stays and not ours.is_over(unknowns_of(ours.stays[-1])):
        counters = (state.source.registers[name][place] for (name, place), step in ours.steps.items() if step is ONE)
        for index, ((at, _), (limit, *_)), less in product(counters, state.loads.items(), ("ult", "slt")):
            if isinstance(index, Integer) and isinstance(limit, Integer) and index.width == limit.width:
                yield (at, less), Arithmetic(state.facts).compare(less, index, limit).holds


def _is_tested_as_a_float(summary: Summary) -> bool:
    """As in `for (i = 1; i < x; i++)`, where no test of integers bounds the counter."""
    converts = any(each.opcode in ("sitofp", "uitofp") for each in summary.machine.program.instructions(summary.loop))
    return converts and not summary.margins


def _has_wide_counter(state: State, ours: Summary) -> bool:
    widths = (getattr(state.source.registers[name][place], "width", 0) for name, place in ours.steps)
    return state.setting.layout.pointer_width() in widths


def bounds_of_tallies(state: State, ours: Summary, theirs: Summary) -> Iterator[tuple[object, Term]]:
    """An integer that is no counter is often a count, a flag or an earlier index."""
    indices = (state.source.registers[name][place] for (name, place), step in ours.steps.items() if step is ONE)
    index = next((each.value for each in indices if isinstance(each, Integer)), None)
    by_length: dict[int, list[Polynomial]] = {}
    for name in theirs.variables:
        lanes = state.target.registers[name]
        values = [e.value for p, e in enumerate(lanes) if isinstance(e, Integer) and (name, p) not in theirs.steps]
        by_length.setdefault(len(values), []).extend(values)
        for least in (0, -1) if values else ():
            yield (name, least), all_(at_least(each, least) for each in values)
        if values:
            yield (name, "flag"), all_(~at_least(each, 2) for each in values)
        if values and index:
            yield (name, "at most"), all_(at_least(index - each) for each in values)
            yield (name, "earlier"), all_(at_least(index - each, 1) for each in values)
    for length, values in by_length.items():
        if values and index:
            yield (length, "count"), at_least(index - sum(values, ZERO))
