"""Skipping the iterations that two long loops without inputs have in common, so that their ends can be run."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from llfp import clock
from llfp.engines.exact import meaning_of
from llfp.ir.model import Attributes, Block, Function, Instruction, Parameter, Scalar, Value
from llfp.ir.transform.edit import copy_function
from llfp.ir.types import VOID
from llfp.kernel.licences.reach import has_leeway
from llfp.kernel.sides import Goal
from llfp.semantics.execution import execute
from llfp.semantics.machine import Machine
from llfp.semantics.state.choices import Choices
from llfp.semantics.state.values import Float, Int, Lane
from llfp.semantics.state.world import World
from llfp.terms import floats
from llfp.terms.bits import any_
from llfp.terms.term import SOURCE_CHOICE, Term, variables, walk

_BETWEEN_LOOKS = 1024  # iterations between two looks at the clock
_State = list[int]


class _Counter(NamedTuple):
    """A loop of one block at the start of a function, which only computes and makes calls without arguments."""

    starts: _State
    state: list[Term]
    following: list[Term]
    stops: Term
    """Whether the iteration is the last, or anything but a plain number comes of it."""
    calls: list[tuple[Value, Attributes]]

    def states(self) -> Iterator[_State]:
        """The state at the start of each iteration."""
        terms = walk([*self.following, self.stops])
        values, state = {each: each.value or 0 for each in terms}, self.starts
        program = [(each, meaning_of(each), each.args) for each in terms if each.args]
        while True:
            yield state
            values.update(zip(self.state, state, strict=True))
            for term, compute, args in program:
                values[term] = compute(*[values[each] for each in args])
            if values[self.stops]:
                return
            state = [values[each] for each in self.following]


def _bits(lane: Lane) -> Term:
    return floats.to_bits(lane.number) if isinstance(lane, Float) else lane.terms()[1]


def _is_plain(each: Instruction, function: Function) -> bool:
    if each.call:
        is_outside = each.callee_name and not function.module.defines(each.callee_name)
        return bool(is_outside) and each.type == VOID and not (each.operands or each.call.bundles)
    return each.opcode not in ("load", "store", "alloca", "fence") and not has_leeway(each)


def _counter(function: Function, goal: Goal) -> _Counter | None:
    entry, *others = function.blocks
    [*before, jump] = entry.instructions
    loop = next((each for each in others if (each.name,) == jump.labels), None)
    if before or not loop or "strictfp" in function.attributes:
        return None
    [*body, branch] = loop.instructions
    phis, rest = [each for each in body if each.opcode == "phi"], [each for each in body if each.opcode != "phi"]
    if branch.opcode != "br" or not branch.operands or branch.labels.count(loop.name) != 1:
        return None
    if any(loop.name in each.instructions[-1].labels for each in others if each is not loop):
        return None
    starts = [each.operands[each.labels.index(entry.name)] for each in phis]
    if any(each.flags for each in phis) or not all(_is_plain(each, function) for each in rest):
        return None
    if not all(isinstance(each, Scalar) for each in starts):
        return None
    # One iteration becomes a function of the phis, which ends by copying what the next iteration needs.
    needed = [*(each.operands[each.labels.index(loop.name)] for each in phis), branch.operands[0]]
    copies = [Instruction("bitcast", each.type, [each], f" {place}") for place, each in enumerate(needed)]
    once = replace(function, return_type=VOID, parameters=[Parameter(each.type, each.name or "") for each in phis])
    once.return_attributes = {}
    once.blocks = [Block("", [*(each for each in rest if not each.call), *copies, Instruction("ret", VOID, [])])]
    world = World(once, goal.options.rules, poison_inputs=False)
    run = execute(Machine(world, once, Choices(SOURCE_CHOICE)))
    *lanes, test = (step.operands[0][0] for step in run.trace.steps if step.instruction in copies)
    assert isinstance(test, Int)
    odd = [each.poison for each in (*lanes, test)] + [each.is_nan for each in lanes if isinstance(each, Float)]
    leaves = ~test.bits if branch.labels[0] == loop.name else test.bits
    stops = any_([leaves, *odd, *(each.condition for each in run.undefined), *(each for each, _ in run.doubts)])
    state, following = [variables(lane.terms())[0] for [lane] in world.arguments()], list(map(_bits, lanes))
    has_gaps = run.refutation_gaps or run.omissions or run.breaches or run.assumptions or run.memory.accesses
    unknowns = {each for each in walk([stops, *following]) if each.op in ("var", "apply")}
    if has_gaps or not unknowns <= set(state):
        return None
    if any(isinstance(each, Float) and each.format.stored_width != each.format.width for each in lanes):
        return None
    first = [each.bits for each in starts if isinstance(each, Scalar)]
    return _Counter(first, state, following, stops, [(e.call.callee, e.call.attributes) for e in rest if e.call])


def _started_at(function: Function, state: _State) -> Function:
    copy = copy_function(function)
    entry = copy.blocks[0]
    loop = next(each for each in copy.blocks if each.name in entry.instructions[-1].labels)
    for phi, bits in zip(loop.instructions, state, strict=False):
        phi.operands[phi.labels.index(entry.name)] = Scalar(phi.type, bits)
    return copy


def near_the_end(goal: Goal, deadline: float) -> tuple[Goal, int] | None:
    """The pair from the last iteration that both make, and how many come before. Those make the same calls."""
    if goal.source.parameters:
        return None
    ours, theirs = _counter(goal.source, goal), _counter(goal.target, goal)
    if not (ours and theirs) or ours.calls != theirs.calls:
        return None
    last = 0, ours.starts, theirs.starts
    for last in zip(count(), ours.states(), theirs.states(), strict=False):
        if not last[0] % _BETWEEN_LOOKS and clock.now() > deadline:
            return None
    return replace(goal, source=_started_at(goal.source, last[1]), target=_started_at(goal.target, last[2])), last[0]
