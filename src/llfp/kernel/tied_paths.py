"""The source with its licensed rewrites carried out, on one path of the target."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from flint import ctx

from llfp.kernel.licences.ties import TiedSides
from llfp.kernel.obligations import Obligation, refines
from llfp.kernel.paths import Everything, PathSides, Steered, Steering, Ways
from llfp.kernel.stepwise import Following
from llfp.reals.balls import PRECISION
from llfp.reals.expressions import Expression, Expressions
from llfp.semantics.behaviour import Behaviour
from llfp.semantics.machine import Machine
from llfp.semantics.state.choices import Choices
from llfp.semantics.state.records import Step
from llfp.semantics.state.values import Float, Int, Lane, Pointer
from llfp.solver.ladder import Ladder
from llfp.solver.locality import LocalProver
from llfp.terms.term import SOURCE_CHOICE, Term


class _Initialised(Steered):
    """For a compilation. The algebra knows one value for each input, so here what a callee may have left unwritten has
    one too. The proof then holds only where no such memory is computed with, and says so."""

    is_relied_on = False

    def uninitialised_byte(self, pointer: Pointer) -> Int | None:
        if pointer.block.value not in self.memory.shared_numbers:
            return None
        self.is_relied_on, block = True, self.memory.renumbered(pointer.block, to_shared=True)
        return Int(self.world.response("left unwritten", 8, block, pointer.offset, role="byte"))

    def hides_undef(self, terms: Iterable[Term]) -> None:
        self.is_relied_on = True


class TiedPathSides(TiedSides, Following):
    """It also follows the target as a stepwise run does, so that the sides share their terms again after a tie."""

    is_whole = False
    unsteered: Behaviour

    def __init__(self, exact: PathSides, ladder: Ladder) -> None:
        self.steering, self.unsteered = Steering(exact.steering.taken, ladder), exact.unsteered
        self._make_guide, self._ladder = exact._make_guide, ladder
        self._machines: list[Machine] = []
        super().__init__(exact, ladder)
        self.steering.require_whole_route()

    def _machine(
        self, is_source: bool, make: Callable[..., Machine] = Machine, choices: Choices | None = None
    ) -> Machine:
        watched = self._choices(is_source, lambda: machine)
        steer = self._follow if is_source else self.steering.lead
        kind = _Initialised if self.options.compiled else Steered
        machine: Machine = super()._machine(is_source, partial(kind, steer), watched)
        self._machines.append(machine)
        if is_source:
            self._ours = watched
            machine.behaviour.proof_gaps |= self.unsteered.proof_gaps  # a copied choice does not show as one
        else:
            self._theirs = watched
        return machine

    @property
    def takes_memory_for_initialised(self) -> bool:
        return any(isinstance(each, _Initialised) and each.is_relied_on for each in self._machines)

    def _run(self, machine: Machine) -> Behaviour:
        if machine.behaviour is self.source:
            self._start_following(self.source, self.target, self.steering.conditions)
        return super()._run(machine)

    def _watch(self, machine: Machine, graph: Expressions, step: Step) -> None:
        if machine.behaviour is self.target:
            self._note_floats(step)
            return super()._watch(machine, graph, step)
        step.lanes = [self._as_proved(each, step.path & ~each.poison) for each in step.lanes]
        super()._watch(machine, graph, step)
        self._guide.note(term for lane in step.lanes for term in lane.terms())

    def _as_proved(self, lane: Lane, where: Term) -> Lane:
        """A float that is another's only on this path is an input of the algebra, whose samples heed no path."""
        found = self._followed(lane, where)
        if isinstance(lane, Float) and isinstance(found, Float) and found.number is not lane.number:
            return found if self.plain(found.number) is self.plain(lane.number) else replace(found, origin=None)
        return found

    def _tied_obligations(self) -> list[Obligation]:
        """Those that their neighbourhoods do not prove. Only one that sees a rewrite may be excused by one."""
        owed = [*(each for each in super()._tied_obligations() if each.kind != "defined"), *self._new_undefined()]
        own, rewritten = (LocalProver(Everything(), self.ladder) for _ in range(2))
        for fact in (*self.steering.conditions, *(~each.condition for each in self.source.undefined)):
            rewritten.learn(fact)
            if self._is_the_sources(fact):
                own.learn(fact)
        provers = (rewritten if self.sees_a_rewrite(each.holds) else own for each in owed)
        return [each for each, by in zip(owed, provers, strict=True) if not by.rules_out(~each.met, each.applies)]

    def _tie_shown(self, obligation: Obligation) -> Obligation:
        """What is left is mostly the sign of a zero, which the neighbourhood settles."""
        obligation = super()._tie_shown(obligation)
        ours, theirs = obligation.lanes or (None, None)
        if isinstance(ours, Float) and isinstance(theirs, Float) and ours.number.depends & SOURCE_CHOICE:
            number = self._as_theirs(ours.number, theirs.number, obligation.applies & ~ours.poison)
            if number is not ours.number:
                ours = replace(ours, number=number)
                met, wishes = refines(ours, theirs, self.world.rules.nan_bits == "compare")
                obligation = obligation._replace(met=met, lanes=(ours, theirs), wishes=wishes)
        return obligation

    def _refines(self, source: Expression, target: Expression) -> bool:
        """The source has taken the target's terms wherever a brief proof allows, and a long one is not worth it."""
        return False

    def _is_the_sources(self, fact: Term) -> bool:
        """What is undefined only after a rewrite is no excuse of the source's own, so it proves nothing."""
        return not (self.ties and self.sees_a_rewrite(fact))

    def _follow(self, machine: Machine, ways: Ways) -> str | None:
        self._learn()
        self._guide.note(when for when, _ in ways.values())
        return self.steering.follow(machine, ways, self._prover)


@contextmanager
def tied_on_path(exact: PathSides, ladder: Ladder) -> Iterator[TiedPathSides]:
    with ctx.workprec(PRECISION):
        yield TiedPathSides(exact, ladder)
