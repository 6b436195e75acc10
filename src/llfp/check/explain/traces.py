"""A replayed failure as a user reads it: the inputs, the circumstances, and what each side did."""

import re
from dataclasses import replace
from functools import cache, partial

from llfp.check.result import Counterexample, Named, Trace
from llfp.display import Shown, flag_names, show, terms_shown
from llfp.engines.exact import Model
from llfp.ieee.rounding import MODE_NAMES
from llfp.ieee.targets import EXCEPTION_NAMES
from llfp.ir import print_instruction
from llfp.ir.attributes import declared_denormal_modes
from llfp.ir.model import Instruction
from llfp.ir.spelling import label_of
from llfp.ir.types import VOID
from llfp.kernel.obligations import Obligation
from llfp.kernel.sides import Sides
from llfp.semantics.behaviour import Behaviour
from llfp.semantics.state.choices import SELECTOR_WIDTH, UNDEF_USE
from llfp.semantics.state.environment import DENORMAL_MODES, DENORMAL_NAMES
from llfp.semantics.state.records import RETURN, Step, Undefined
from llfp.semantics.state.values import Lane
from llfp.semantics.state.world import World
from llfp.terms.term import Term, constant

_UNSHOWN = re.compile(
    "result|argument|memory|comes back|on the heap|object size|address|read-only|block at|saved|restored|libm|volatile"
    "|call"
)
"""The world's unknown functions that are not effects of a callee, by how their names start."""


def named(instruction: Instruction | None) -> str:
    return label_of(instruction) if instruction else "the function"


def argument_terms(world: World) -> list[Term]:
    return [term for lanes in world.arguments() for lane in lanes for term in lane.terms()]


def show_inputs(world: World, model: Model) -> tuple[Named, ...]:
    arguments = world.arguments()
    values = model.evaluate(term for lanes in arguments for term in terms_shown(lanes))
    return tuple(
        Named(f"%{parameter.name}", str(parameter.type), tuple(show(world, lane, values) for lane in lanes))
        for parameter, lanes in zip(world.source.parameters, arguments, strict=True)
    )


def circumstances(world: World, model: Model) -> dict[str, str]:
    """The floating-point environment on entry, where it is not the default."""
    found, declared = dict[str, str](), declared_denormal_modes(world.source.attributes)
    if not world.strict and set(declared) <= {"", "ieee"}:
        return found
    start = world.environment
    values = model.evaluate([start.rounding, *start.must, *start.enabled, *start.denormals])
    if world.strict:
        found["rounding mode"] = MODE_NAMES[values[start.rounding]]
        for name, flags in (("flags on entry", start.must), ("traps enabled", start.enabled)):
            if names := flag_names(flags, values):
                found[name] = ", ".join(names)
    for name, mode, term in zip(DENORMAL_NAMES, declared, start.denormals, strict=True):
        if mode not in ("", "ieee"):
            found[name] = DENORMAL_MODES[values[term]] if mode == "dynamic" else mode
    return found


class Replay:
    """A replay, with the choices of both sides made."""

    def __init__(self, sides: Sides, model: Model) -> None:
        self.sides, self.world, self.model = sides, sides.world, model
        roots: list[Term] = [each.holds for each in sides.obligations]
        for side in (sides.source, sides.target):
            for step in side.trace.steps:
                roots += [step.path, *step.raises, *terms_shown(step.lanes), *(c for c, *_ in step.poison_causes)]
            roots += [each.condition for each in side.undefined] + [side.running]
            for event in side.events:
                roots += [event.guard, event.position, *terms_shown(event.values)]
        self.values = model.evaluate(roots)
        # A long run shows the same instructions and values again and again.
        self._text = cache(partial(print_instruction, brief=True))
        self.shown = cache(lambda lane: show(self.world, lane, self.values))
        self.failed: Obligation = next(each for each in sides.obligations if not self.values[each.holds])
        """The first obligation that is not met."""

    def show(self, lane: Lane) -> Shown:
        return show(self.world, lane, self.model.evaluate(terms_shown([lane])))

    def _undefined(self, side: Behaviour) -> Undefined | None:
        return next((each for each in side.undefined if self.values[each.condition]), None)

    def steps(self, side: Behaviour) -> list[Step]:
        """What the side executed, up to its undefined behaviour or a call that did not return."""
        if undefined := self._undefined(side):
            done = undefined.step
            culprit = [step for step in side.trace.steps[done : done + 1] if step.instruction is undefined.instruction]
            return [step for step in side.trace.steps[:done] + culprit if self.values[step.path]]
        steps = [step for step in side.trace.steps if self.values[step.path]]
        events = [event for event in side.events if self.values[event.guard]]
        last = events[-1].instruction if events and events[-1].name != RETURN else None
        ends = [place for place, step in enumerate(steps) if step.instruction is last]
        return steps[: ends[-1] + 1] if ends else steps

    def _show_step(self, step: Step) -> Named:
        instruction = step.instruction
        type_ = (instruction.operands[0] if instruction.opcode == "ret" and instruction.operands else instruction).type
        return Named(
            "" if instruction.name is None else f"%{instruction.name}",
            "" if type_ == VOID else str(type_),
            tuple(map(self.shown, step.lanes)),
            self._text(instruction),
            instruction.span.line if instruction.span else 0,
            flag_names(step.raises, self.values),
        )

    def _trace(self, side: Behaviour) -> Trace:
        steps = [self._show_step(step) for step in self.steps(side) if is_shown(step)]
        undefined, end = self._undefined(side), side.events[-1]
        result = None
        if self.values[end.guard] and end.values and not undefined:
            lanes = tuple(show(self.world, each, self.values) for each in end.values)
            result = Named("result", str(side.trace.function.return_type), lanes)
        raised = tuple(name for name in EXCEPTION_NAMES if any(name in step.raises for step in steps))
        why_undefined = f"{named(undefined.instruction)}: {undefined.reason}" if undefined else ""
        return Trace(tuple(steps), result, why_undefined, raised)

    def _what_callees_do(self) -> dict[str, str]:
        found: dict[str, list[str]] = {}
        calls = {self.values[each.position]: each.name for each in self.sides.source.events if self.values[each.guard]}
        for (name, args), value in self.world.consulted.items():
            arity = 2 if name.endswith(("argmem", "an argument")) else 1
            call = calls.get(args[0] or 0, "") if len(args) == arity else ""
            if value.value and call.startswith("call") and not _UNSHOWN.match(name):
                doing = name if value.sort == 1 and not name.endswith(("flag", "trap")) else f"changes the {name}"
                found.setdefault(f"the {call}", []).append(doing)
        return {name: ", ".join(dict.fromkeys(doings)) for name, doings in found.items()}

    def _with_undef(self, place: int, shown: Named) -> Named:
        """An argument whose uses differ, as the values that the target's uses see."""
        made = self.sides.target.choices.made
        selectors = sorted({self.model.value(each) for each in made if each.data.role == UNDEF_USE})
        seen = [self.world.argument(place, [constant(SELECTOR_WIDTH, each)] * len(shown.lanes)) for each in selectors]
        texts = [dict.fromkeys(self.show(lanes[index]).text for lanes in seen) for index in range(len(shown.lanes))]
        lanes = [
            Shown(f"undef: {' or '.join(each)} at each use") if len(each) > 1 else self.show(seen[0][index])
            for index, each in enumerate(texts if seen else ())
        ]
        return replace(shown, lanes=tuple(lanes) or shown.lanes)

    def counterexample(self) -> Counterexample:
        inputs = tuple(
            self._with_undef(place, each) if place in self.world.undef_arguments else each
            for place, each in enumerate(show_inputs(self.world, self.model))
        )
        source, target = self._trace(self.sides.source), self._trace(self.sides.target)
        environment = circumstances(self.world, self.model) | self._what_callees_do()
        return Counterexample(inputs, environment, source, target, _parting(source, target))


def is_shown(step: Step) -> bool:
    return step.instruction.opcode != "argument" and not (step.instruction.callee_name or "").startswith("llvm.dbg")


def _parting(source: Trace, target: Trace) -> tuple[int | None, int | None]:
    """The first step of each side that has a value or raises a flag which the other side never shows."""

    def first_odd(ours: Trace, theirs: Trace) -> int | None:
        seen = {step.lanes for step in theirs.steps}
        named = {(step.name, step.type) for step in theirs.steps}
        for place, step in enumerate(ours.steps):
            differs = step.lanes and step.lanes not in seen
            poisoned = any(lane.text == "poison" for lane in step.lanes)
            if set(step.raises) - set(theirs.raises) or (differs and (poisoned or (step.name, step.type) in named)):
                return place
        return len(ours.steps) - 1 if ours.steps else None

    return first_odd(source, target), first_odd(target, source)
