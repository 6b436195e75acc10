"""Why a replayed failure fails, in a sentence."""

from functools import cached_property

from llfp.check.explain.traces import Replay, named
from llfp.display import Shown, flag_names, place_name, terms_shown
from llfp.ir.model import Instruction, Local
from llfp.kernel.obligations import Obligation
from llfp.semantics.state.records import RETURN, Event, Poisoner, Step
from llfp.semantics.state.values import Float, Pointer
from llfp.solver.ladder import Ladder, UndecidedError
from llfp.solver.search import can_be_met
from llfp.terms.term import SOURCE_CHOICE, TARGET_CHOICE, TRUE


def _spelled(shown: Shown) -> str:
    return f"{shown.text} ({shown.bits})" if "NaN" in shown.kind or "canonical" in shown.kind else shown.text


class Explanation(Replay):
    def _is_poison(self, step: Step) -> bool:
        return any(self.values[lane.poison] for lane in step.lanes)

    def _address(self, pointer: Pointer) -> str:
        return place_name(self.world, self.model.value(pointer.block), self.model.value(pointer.offset))

    def _poison_origin(self, instruction: Instruction | None) -> tuple[str, Poisoner | None]:
        """Follow poison back from an instruction of the target to where it arose."""
        steps = self.steps(self.sides.target)
        if instruction and all(step.instruction is not instruction for step in steps):
            steps.append(Step(instruction, TRUE, []))  # A branch leaves no step.
        place = max((i for i, step in enumerate(steps) if step.instruction is instruction), default=-1)
        while place >= 0:
            step = steps[place]
            used = {each.name for each in step.instruction.operands if isinstance(each, Local)}
            earlier = [i for i in range(place) if steps[i].instruction.name in used and self._is_poison(steps[i])]
            cause = next((each for each in step.poison_causes if self.values[each.condition]), None)
            name = named(step.instruction)
            if cause and not (earlier and step.instruction.opcode != "select"):
                return f"{name} {cause.reason} here", cause.poisoner
            if not earlier and step.instruction.opcode == "load":
                return f"{name} reads memory in which a byte is poison", None
            if not earlier:
                is_argument = step.instruction.opcode == "argument"
                return f"the argument {name} is poison" if is_argument else f"{name} takes up poison", None
            place = earlier[-1]
        return "poison is stored or left in memory", None

    @cached_property
    def _shown_poison(self) -> tuple[str, Poisoner | None]:
        """The origin of the poison that the failed obligation finds in the target."""
        assert self.failed.events and self.failed.events[1]
        is_value = self.failed.kind == "value"
        return self._poison_origin(self.failed.events[1].instruction if is_value else self._last_store())

    def poisoner(self) -> Poisoner | None:
        """What made that poison. None if it came in with an input or a constant."""
        return self._shown_poison[1]

    def _place(self, obligation: Obligation) -> str:
        assert obligation.events
        event, detail = obligation.events[0], obligation.detail
        if isinstance(detail, Pointer):
            where = self._address(detail)
            return f"{where if obligation.kind == 'errno' else f'the memory at {where}'} {_when(event)}"
        if event.name == RETURN:
            return "the result" if len(event.values) == 1 else f"element {detail} of the result"
        if event.guarantees is not None:
            is_address = detail == len(event.values) - 1
            return f"{'the address of' if is_address else 'the value that is left by'} the {event.name}"
        return f"{'the argument' if len(event.values) == 1 else f'argument element {detail}'} of the {event.name}"

    def _value_cause(self, obligation: Obligation) -> str:
        assert obligation.lanes and obligation.events and obligation.events[1]
        source, target = obligation.lanes
        ours, theirs, place = self.show(source), self.show(target), self._place(obligation)
        if theirs.text == "poison":
            origin, _ = self._shown_poison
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
        try:
            return can_be_met(obligation.met, self.model, Ladder.within(0.5))
        except UndecidedError:
            return False

    def _last_store(self) -> Instruction | None:
        steps = self.steps(self.sides.target)
        poisoned = {step.instruction.name for step in steps if self._is_poison(step)}
        stores = [step.instruction for step in steps if step.instruction.opcode == "store"]
        return next((each for each in reversed(stores) if getattr(each.operands[0], "name", None) in poisoned), None)

    def _flag_cause(self, obligation: Obligation) -> str:
        assert obligation.events
        flag, when, is_lost = obligation.detail, _when(obligation.events[0]), "lost" in obligation.kind
        one, other, certainly = ("source", "target", "need not") if is_lost else ("target", "source", "does not")
        steps = self.steps(self.sides.source if is_lost else self.sides.target)
        raiser = named(next((step.instruction for step in steps if flag in flag_names(step.raises, self.values)), None))
        if "trap" in obligation.kind:
            return f"{raiser} in the {one} raises {flag} while its trap is enabled, and the {other} {certainly} trap"
        if raiser == named(None):
            return f"the {flag} flag is set {when} in the {one}, and the {other} {certainly} leave it set"
        return f"{raiser} in the {one} raises {flag}, and the {other} {certainly} have that flag set {when}"

    def _event_cause(self, event: Event) -> str:
        reached = (each for each in self.sides.target.events if self.values[each.guard])
        instead = next((each for each in reached if self.values[each.position] == self.values[event.position]), None)
        if instead and instead.name == event.name:
            return f"the {event.name} has arguments of other types in the target"
        theirs = f"the {instead.name}" if instead else "none"
        return f"the source's next effect is the {event.name}, and the target's is {theirs}"

    @cached_property
    def cause(self) -> str:
        obligation = self.failed
        if obligation.kind == "defined":
            _, reason, instruction, _ = self._undefined(self.sides.target) or (None, "", None, 0)
            origin = f" ({self._poison_origin(instruction)[0]})" if "poison or undef" in reason else ""
            outcome = "the target has undefined behaviour and the source has none"
            return f"{named(instruction)} {reason}{origin}, so {outcome}"
        if obligation.blame and isinstance(obligation.detail, Pointer):
            store, where = named(obligation.blame.instruction), self._address(obligation.detail)
            return f"{store} in the target writes {where} when the source does not, which may race with another thread"
        if obligation.blame:
            return f"{named(obligation.blame.instruction)} in the target {obligation.blame.reason}"
        assert obligation.events
        if obligation.kind == "event":
            return self._event_cause(obligation.events[0])
        if obligation.kind == "ordering":
            return f"the {obligation.events[0].name} is {obligation.detail} in the source, and not in the target"
        if obligation.kind == "mode":
            return f"the two sides leave the {obligation.detail} set differently {_when(obligation.events[0])}"
        return self._value_cause(obligation) if obligation.lanes else self._flag_cause(obligation)


def _when(event: Event) -> str:
    return "at the return" if event.name == RETURN else f"at the {event.name}"
