"""Explaining a replayed failure: what each side did, where they part, and why, in a sentence."""

from functools import cached_property

from llfp.check.display import flag_names, place_name, show, show_step, terms_shown
from llfp.check.obligations import Obligation
from llfp.check.prover.ladder import Ladder, UndecidedError
from llfp.check.result import Counterexample, Named, Shown, Trace
from llfp.check.sides import Sides
from llfp.engines.exact import Model
from llfp.ieee.rounding import MODE_NAMES
from llfp.ieee.targets import EXCEPTION_NAMES
from llfp.ir import print_instruction
from llfp.ir.model import Instruction, Local
from llfp.semantics.environment import DENORMAL_MODES, DENORMAL_NAMES, declared_denormal_modes
from llfp.semantics.machine import RETURN, Event, Machine, Step
from llfp.semantics.values import Float, Lane, Pointer
from llfp.terms.term import SOURCE_CHOICE, TARGET_CHOICE, Term


def _named(instruction: Instruction | None) -> str:
    if instruction is None:
        return "the function"
    return f"`%{instruction.name}`" if instruction.name else f"`{print_instruction(instruction, brief=True)}`"


def _spelled(shown: Shown) -> str:
    return f"{shown.text} ({shown.bits})" if "NaN" in shown.kind or "canonical" in shown.kind else shown.text


class Explanation:
    """A replay, with the choices of both sides made."""

    def __init__(self, sides: Sides, model: Model) -> None:
        self.sides, self.world, self.model = sides, sides.world, model
        roots: list[Term] = [each.holds for each in sides.obligations]
        for side in (sides.source, sides.target):
            for step in side.steps:
                roots += [step.reach, *step.raises, *terms_shown(step.lanes), *(c for c, _ in step.poison_causes)]
            roots += [each.condition for each in side.undefined] + [side.running]
            for event in side.events:
                roots += [event.guard, event.position, *terms_shown(event.values)]
        self.values = model.evaluate(roots)
        self.failed: Obligation = next(each for each in sides.obligations if not self.values[each.holds])
        """The first obligation that is not met."""

    def _value(self, term: Term) -> int:
        return self.model.evaluate([term])[term]

    def show(self, lane: Lane) -> Shown:
        return show(self.world, lane, self.model.evaluate(terms_shown([lane])))

    def _undefined(self, side: Machine) -> tuple[Instruction | None, str] | None:
        return next(((each.instruction, each.reason) for each in side.undefined if self.values[each.condition]), None)

    def steps(self, side: Machine) -> list[Step]:
        """What the side executed, up to its undefined behaviour or a call that did not return."""
        steps = [step for step in side.steps if self.values[step.reach]]
        events = [event for event in side.events if self.values[event.guard]]
        last = (self._undefined(side) or [events[-1].instruction if events and events[-1].name != RETURN else None])[0]
        ends = [place for place, step in enumerate(steps) if step.instruction is last]
        return steps[: ends[-1] + 1] if ends else steps

    def _poison_origin(self, instruction: Instruction | None) -> str:
        """Follow poison back from an instruction of the target to where it arose."""
        steps = self.steps(self.sides.target)
        place = max((i for i, step in enumerate(steps) if step.instruction is instruction), default=len(steps) - 1)
        while place >= 0:
            step = steps[place]
            used = {each.name for each in step.instruction.operands if isinstance(each, Local)}
            earlier = [
                i
                for i in range(place)
                if steps[i].instruction.name in used and any(self.values[lane.poison] for lane in steps[i].lanes)
            ]
            cause = next((reason for condition, reason in step.poison_causes if self.values[condition]), None)
            name = _named(step.instruction)
            if cause and not (earlier and step.instruction.opcode != "select"):
                return f"{name} {cause} here"
            if not earlier:
                return (
                    f"the argument {name} is poison"
                    if step.instruction.opcode == "argument"
                    else f"{name} takes up poison"
                )
            place = earlier[-1]
        return "poison is stored"

    def _place(self, obligation: Obligation) -> str:
        assert obligation.events
        event, detail = obligation.events[0], obligation.detail
        if isinstance(detail, Pointer):
            where = place_name(self.world, self._value(detail.block), self._value(detail.offset))
            return f"{where if obligation.kind == 'errno' else f'the memory at {where}'} {_when(event)}"
        if event.name == RETURN:
            return "the result" if len(event.values) == 1 else f"element {detail} of the result"
        return f"{'the argument' if len(event.values) == 1 else f'argument element {detail}'} of the {event.name}"

    def _value_cause(self, obligation: Obligation) -> str:
        assert obligation.lanes and obligation.events and obligation.events[1]
        source, target = obligation.lanes
        ours, theirs, place = self.show(source), self.show(target), self._place(obligation)
        if theirs.text == "poison":
            instruction = obligation.events[1].instruction if obligation.kind == "value" else self._last_store()
            origin = self._poison_origin(instruction)
            return f"{origin}, so {place} is poison in the target, where the source has {_spelled(ours)}"
        may = "may be" if any(term.depends & TARGET_CHOICE for term in terms_shown([target])) else "is"
        sentence = f"{place} {may} {_spelled(theirs)} in the target"
        if not any(term.depends & SOURCE_CHOICE for term in terms_shown([source])):
            return f"{sentence} and is {_spelled(ours)} in the source"
        if self._alone_could_be_met(obligation):
            return f"{sentence}; the source can give that, but not together with the rest of what the target gives"
        if isinstance(source, Float) and "NaN" in ours.kind and "NaN" in theirs.kind:
            return f"{sentence}, a NaN whose bits the source cannot give"
        return f"{sentence}, which the source cannot give: it gives {_spelled(ours)}, for one"

    def _alone_could_be_met(self, obligation: Obligation) -> bool:
        [residue] = self.model.specialise([obligation.met], keep=SOURCE_CHOICE)
        try:
            return Ladder.within(0.5).satisfy(residue) is not None
        except UndecidedError:
            return False

    def _last_store(self) -> Instruction | None:
        steps = self.steps(self.sides.target)
        poisoned = {step.instruction.name for step in steps if any(self.values[lane.poison] for lane in step.lanes)}
        stores = [step.instruction for step in steps if step.instruction.opcode == "store"]
        return next((each for each in reversed(stores) if getattr(each.operands[0], "name", None) in poisoned), None)

    def _raiser(self, side: Machine, flag: object) -> str:
        return _named(
            next((step.instruction for step in self.steps(side) if flag in flag_names(step.raises, self.values)), None)
        )

    def _flag_cause(self, obligation: Obligation) -> str:
        assert obligation.events
        source, target, flag, when = (
            self.sides.source,
            self.sides.target,
            obligation.detail,
            _when(obligation.events[0]),
        )
        (one, side), other = (
            (("source", source), "target") if "lost" in obligation.kind else (("target", target), "source")
        )
        raiser, certainly = self._raiser(side, flag), "need not" if one == "source" else "does not"
        if "trap" in obligation.kind:
            return f"{raiser} in the {one} raises {flag} while its trap is enabled, and the {other} {certainly} trap"
        if raiser == _named(None):
            return f"the {flag} flag is set {when} in the {one}, and the {other} {certainly} leave it set"
        return f"{raiser} in the {one} raises {flag}, and the {other} {certainly} have that flag set {when}"

    def _event_cause(self, event: Event) -> str:
        position = self.values[event.position]
        instead = next(
            (
                each
                for each in self.sides.target.events
                if self.values[each.guard] and self.values[each.position] == position
            ),
            None,
        )
        theirs = f"the {instead.name}" if instead else "none"
        return f"the source's next effect is the {event.name}, and the target's is {theirs}"

    @cached_property
    def cause(self) -> str:
        obligation = self.failed
        if obligation.kind == "defined":
            instruction, reason = self._undefined(self.sides.target) or (None, "")
            origin = f" ({self._poison_origin(instruction)})" if "poison or undef" in reason else ""
            return (
                f"{_named(instruction)} {reason}{origin}, so the target has undefined behaviour and the source has none"
            )
        assert obligation.events
        if obligation.kind == "event":
            return self._event_cause(obligation.events[0])
        if obligation.kind == "mode":
            return f"the two sides leave the {obligation.detail} set differently {_when(obligation.events[0])}"
        return self._value_cause(obligation) if obligation.lanes else self._flag_cause(obligation)

    def _trace(self, side: Machine) -> Trace:
        steps = [show_step(self.world, step, self.values) for step in self.steps(side) if _is_shown(step)]
        undefined, end = self._undefined(side), side.events[-1]
        result = None
        if self.values[end.guard] and end.values and not undefined:
            result = Named(
                "result",
                str(side.function.return_type),
                tuple(show(self.world, each, self.values) for each in end.values),
            )
        raised = tuple(name for name in EXCEPTION_NAMES if any(name in step.raises for step in steps))
        return Trace(tuple(steps), result, f"{_named(undefined[0])}: {undefined[1]}" if undefined else "", raised)

    def _environment(self) -> dict[str, str]:
        found, start = {}, self.world.environment()
        if self.world.strict:
            found["rounding mode"] = MODE_NAMES[self._value(start.rounding)]
            for name, flags in (("flags on entry", start.must), ("traps enabled", start.enabled)):
                if names := flag_names(flags, self.model.evaluate(flags)):
                    found[name] = ", ".join(names)
        declared = declared_denormal_modes(self.world.source.attributes)
        for name, mode, term in zip(DENORMAL_NAMES, declared, start.denormals, strict=True):
            if mode not in ("", "ieee"):
                found[name] = DENORMAL_MODES[self._value(term)] if mode == "dynamic" else mode
        return found | self._what_callees_do()

    def _what_callees_do(self) -> dict[str, str]:
        found: dict[str, list[str]] = {}
        calls = {self.values[each.position]: each.name for each in self.sides.source.events if self.values[each.guard]}
        for (name, args), value in self.world.consulted.items():
            if (
                value.value
                and len(args) == 1
                and calls.get(args[0] or 0, "").startswith("call")
                and not name.startswith(_UNSHOWN)
            ):
                doing = name if value.sort == 1 and not name.endswith(("flag", "trap")) else f"changes the {name}"
                found.setdefault(f"the {calls[args[0] or 0]}", []).append(doing)
        return {name: ", ".join(dict.fromkeys(doings)) for name, doings in found.items()}

    def counterexample(self) -> Counterexample:
        inputs = tuple(
            Named(f"%{parameter.name}", str(parameter.type), tuple(map(self.show, lanes)))
            for parameter, lanes in zip(self.world.source.parameters, self.world.arguments(), strict=True)
        )
        source, target = self._trace(self.sides.source), self._trace(self.sides.target)
        return Counterexample(inputs, self._environment(), source, target, _parting(source, target))


_UNSHOWN = ("result", "object size", "address", "read-only", "block at", "saved", "restored", "libm", "volatile")


def _when(event: Event) -> str:
    return "at the return" if event.name == RETURN else f"at the {event.name}"


def _is_shown(step: Step) -> bool:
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
