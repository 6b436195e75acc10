"""Where in their loops the sides of a replayed failure part."""

from dataclasses import replace

from llfp.check.explain.causes import Explanation
from llfp.check.explain.traces import is_shown
from llfp.check.result import Counterexample
from llfp.ir.analysis.cfg import natural_loops
from llfp.semantics.behaviour import Behaviour
from llfp.semantics.memory.contents import type_of
from llfp.semantics.state.records import Step
from llfp.semantics.state.values import Pointer


def _iteration(side: Behaviour, steps: list[Step], place: int | None) -> str:
    """That of each loop around a step, the outermost first, counting from 1."""
    if place is None:
        return ""
    for function in side.trace.functions_run:
        block = next((each for each in function.blocks if steps[place].instruction in each.instructions), None)
        loop, found, start = block and natural_loops(function).innermost.get(block), list[str](), 0
        nest = []
        while loop:
            nest.append(loop)
            loop = loop.parent
        for each in reversed(nest):
            outside = {one for b in function.blocks if b not in each.blocks for one in b.instructions}
            start = max((at for at in range(start, place) if steps[at].instruction in outside), default=start)
            turns = sum(step.instruction is each.header.instructions[0] for step in steps[start : place + 1])
            found += [f"iteration {turns} of %{each.header.name}"] if turns else []
        if found:
            return ", ".join(found)
    return ""


def _last_store(failure: Explanation, side: Behaviour, steps: list[Step], at: Pointer) -> int | None:
    value, own = failure.model.value, side.memory.as_own(at)
    stores = (each for each in reversed(side.memory.accesses) if each.writes and value(each.guard))
    store = next((e for e in stores if e.pointer.block is own.block and value(e.covers(own.offset))), None)
    step = side.trace.steps[store.step] if store and store.step < len(side.trace.steps) else None
    return steps.index(step) if step in steps else None


def _element(failure: Explanation, at: Pointer) -> str:
    assert failure.failed.lanes
    size = failure.world.layout.store_size(type_of(failure.failed.lanes[0]))
    for parameter, lanes in zip(failure.world.source.parameters, failure.world.arguments(), strict=True):
        if len(lanes) == 1 and isinstance(start := lanes[0], Pointer) and start.block is at.block:
            index, rest = divmod(failure.model.value(at.offset) - failure.model.value(start.offset), size)
            if index >= 0 and not rest:
                return f"element {index} of %{parameter.name}"
    return ""


def located(failure: Explanation) -> tuple[list[str], Counterexample]:
    """The element and the iterations, in words, and the counterexample with those steps marked."""
    example, sides, at = failure.counterexample(), (failure.sides.source, failure.sides.target), failure.failed.detail
    steps = [list(filter(is_shown, failure.steps(each))) for each in sides]
    words, places = [], example.parts_at
    if failure.failed.kind == "memory" and isinstance(at, Pointer):
        words.append(_element(failure, at))
        places = _last_store(failure, sides[0], steps[0], at), _last_store(failure, sides[1], steps[1], at)
    elif failure.failed.kind == "defined":
        places = None, len(steps[1]) - 1 if steps[1] else None
    elif (
        len({each[at].instruction.name for each, at in zip(steps, places, strict=True) if at is not None}) != 1
        or None in places
    ):
        return words, example  # the marked steps do not correspond
    for name, side, each, place in zip(("source", "target"), sides, steps, places, strict=True):
        if iteration := _iteration(side, each, place):
            words.append(f"{iteration} in the {name}")
    return list(filter(None, words)), replace(example, parts_at=places)
