"""Proofs, and the only rules that make them. An acceptance is a proof with no hypothesis left.

Each rule checks its own premises, so whoever calls them in the wrong order, or with a wrong plan, gets no proof.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from enum import Enum, auto
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn, final

from llfp.errors import UnsupportedError
from llfp.ir.analysis.callgraph import reached_functions, reached_instructions
from llfp.ir.attributes import allows_vscale
from llfp.ir.model import Function, Instruction
from llfp.ir.transform.scalable import at_vscale, covers_vscales, is_bounded_by_sve, vscales
from llfp.ir.types import FloatType, scalar_of
from llfp.kernel.callees import FITTED
from llfp.kernel.contracts.comparison import unmet_conditions
from llfp.kernel.contracts.headers import is_convergent
from llfp.kernel.contracts.unchecked import can_happen
from llfp.kernel.contracts.variants import library_provisos
from llfp.kernel.identity import is_unchanged
from llfp.kernel.lanes import ties_lanes
from llfp.kernel.licences.gains import gained_licence
from llfp.kernel.licences.operations import has_rewrite_flags
from llfp.kernel.objection import Objection
from llfp.kernel.options import Options
from llfp.kernel.restricted import changed_bases
from llfp.kernel.sides import Goal, Sides
from llfp.kernel.undef.steering import FOLLOWS_UNDEF, steering_arguments, without_steering
from llfp.kernel.undef.uses import UndefUses
from llfp.kernel.waves import divergent_choices
from llfp.solver.instantiation import default_for
from llfp.solver.ladder import Ladder, UndecidedError
from llfp.solver.search import Refutation
from llfp.terms.bits import any_
from llfp.terms.rewriting import substitute
from llfp.terms.term import CHOICE, FALSE, TRUE, variables

if TYPE_CHECKING:
    from llfp.kernel.flattening.inlining import Inlined
    from llfp.kernel.paths import PathSides
    from llfp.kernel.simulation.plans import MakePlanner
    from llfp.kernel.stepwise import MakeGuide

UNFINISHED = Objection("the sides were not followed to their ends")
_INITIALISED = "it is right for arguments that are initialised, and was not proved for undef ones"
_DEFINED = "it is right for arguments and memory that hold no poison or undef"
INITIALISED_MEMORY = "it is right if neither side computes with memory that is uninitialised"
_OF_MEMORY = "its callees are right if they compute with no memory that is uninitialised"
OF_INPUTS = dict.fromkeys((_INITIALISED, _DEFINED), "its callees are right if they are given no poison or undef")
"""The provisos on a function's inputs, and what each comes to for a caller, which may make such values itself."""


class NotUndef(NamedTuple):
    """The hypothesis that an argument is not undef."""

    place: int


class RightCallee(NamedTuple):
    """The hypothesis that a callee refines its source, whatever it is passed."""

    name: str
    undef_memory: bool


class RightCaller(NamedTuple):
    """The hypothesis that a function which is called again while it runs refines its source there."""

    source: Function
    target: Function


class Pending(Enum):
    NO_LICENCE_GAINED = auto()
    ERRORS_BOUNDED = auto()
    ONE_VSCALE = auto()


Hypothesis = NotUndef | RightCallee | RightCaller | Pending


@final
class Proof:
    """That `goal.target` refines `goal.source` under the hypotheses."""

    goal: Goal
    hypotheses: frozenset[Hypothesis]
    provisos: tuple[str, ...]
    """The licences that it rests on. It is bit-exact if there are none."""
    readings: tuple[str, ...]
    """What it takes LangRef to mean, where that is in doubt."""
    scope: str
    """The cases that it was made for one by one, as the end of a sentence."""
    method: str
    runs: tuple[Sides, ...]
    """Those that it was made from, the function's own first."""

    def __init__(self) -> None:
        raise TypeError("only the kernel's rules make a proof")

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise TypeError("a proof cannot be changed")

    @property
    def is_closed(self) -> bool:
        return all(isinstance(each, NotUndef) and not self.goal.options.undef_inputs for each in self.hypotheses)

    @property
    def callers(self) -> frozenset[RightCaller]:
        return frozenset(each for each in self.hypotheses if isinstance(each, RightCaller))

    @property
    def undef_places(self) -> frozenset[int]:
        return frozenset(each.place for each in self.hypotheses if isinstance(each, NotUndef))


def _seal(like: Proof | None = None, **fields: Any) -> Proof:
    proof = object.__new__(Proof)
    blank = {"hypotheses": frozenset(), "provisos": (), "readings": (), "scope": "", "runs": ()}
    vars(proof).update(vars(like) if like else blank)
    vars(proof).update(fields)
    return proof


def _without(proof: Proof, hypotheses: Iterable[Hypothesis], **fields: Any) -> Proof:
    return _seal(proof, hypotheses=proof.hypotheses.difference(hypotheses), **fields)


def _require(premise: object) -> None:
    if not premise:
        raise ValueError("a rule of the kernel was given what it does not apply to")


def _is_about(proof: Proof, source: Function, target: Function, options: Options) -> bool:
    goal, own = proof.goal, proof.goal.options
    is_as_general = own.poison_inputs >= options.poison_inputs and own.max_ulp == options.max_ulp
    return goal.source is source and goal.target is target and own.rules == options.rules and is_as_general


def identity(goal: Goal) -> Proof | None:
    """A function that two modules define alike refines itself."""
    if not is_unchanged(goal.source, goal.target):
        return None
    return _seal(goal=goal, method="identity")


def _is_always_undefined(sides: Sides) -> bool:
    """Whether the source is undefined with the plainest choices, as when it stores through an undef pointer."""
    undefined = sides.source_is_undefined
    return substitute(undefined, {each: default_for(each) for each in variables([undefined], CHOICE)}, CHOICE) is TRUE


def refinement(sides: Sides, ladder: Ladder) -> Proof | Refutation | Objection:
    """Each behaviour of the target is one of the source. Where loops are cut, this is induction.

    Raises `UndecidedError`."""
    _require(sides.is_whole)
    return _as_far_as_run(sides, ladder)


def _as_far_as_run(sides: Sides, ladder: Ladder) -> Proof | Refutation | Objection:
    goal, world, is_cut = sides.goal, sides.world, bool(sides.induction.source or sides.induction.target)
    _require(world.known is None)
    is_scalable = goal.is_scalable
    may_choose_plainly = sides.is_whole and not (is_cut or is_scalable)  # the plainest choices may leave a path
    if not (may_choose_plainly and sides.source.choices.has_undef and _is_always_undefined(sides)):
        if refutation := (search := sides.search(ladder)).refutation():
            return refutation
        sides.proving_search = proving = without_steering(sides, search, ladder)
        if not proving:
            return Objection(f"no counterexample was found, but {FOLLOWS_UNDEF}")
        if unmet := [*sides.lost_undef(proving), *divergent_choices(sides, proving)] or unmet_conditions(sides):
            return Objection(f"no counterexample was found, but {unmet[0]}")
        if can_happen(any_(changed_bases(sides)), sides):
            return Objection("the target changes which accesses are based on a `noalias` parameter")
        is_bounded = sides.unfinished is not FALSE
        if is_bounded and (is_cut or ladder.satisfy(sides.unfinished & ~sides.source_is_undefined)):
            return UNFINISHED
    hypotheses: set[Hypothesis] = {Pending.NO_LICENCE_GAINED}
    hypotheses.update(NotUndef(each) for each in range(len(goal.source.parameters)) if each not in goal.undef_arguments)
    hypotheses.update(RightCallee(each, goal.undef_memory or sides.target.trace.lends_undef) for each in world.opaque)
    if is_scalable:
        hypotheses.add(Pending.ONE_VSCALE)
    provisos = []
    if sides.is_rewritten:
        hypotheses.add(Pending.ERRORS_BOUNDED)
        provisos = ["it is rewritten under its flags"]
    elif goal.folding_error and sides.source.trace.folds_libm:
        provisos = [
            f"its constants are within {goal.folding_error} ulp of the library functions' correctly rounded values"
        ]
    elif goal.ideal_libm and sides.uses_libm:
        provisos = [sides.source.trace.proviso or "it is exact if the library's functions are correctly rounded"]
    provisos += library_provisos(sides.source, sides.target)
    method = "induction" if is_cut else ladder.method
    readings = tuple(sorted(sides.source.readings | sides.target.readings))
    proof = _seal(goal=goal, hypotheses=frozenset(hypotheses), method=method, runs=(sides,))
    return _seal(proof, provisos=tuple(provisos), readings=readings)


def _on_one_path(sides: PathSides, ladder: Ladder) -> object:
    """Under the source's licences, unless it is plainly exact. A compilation's memory may be taken for initialised."""
    is_free = has_rewrite_flags(sides.goal.source) and sides.goal.ideal_libm
    may_rewrite = is_free and bool(sides.computes_otherwise or sides.obligations)
    if not (may_rewrite or (sides.goal.options.compiled and sides.has_undef and sides.obligations)):
        return _as_far_as_run(sides, ladder)
    if not may_rewrite:
        with suppress(UndecidedError):
            if isinstance(exact := _as_far_as_run(sides, ladder.part(1 / 8)), Proof):
                return exact
    from llfp.kernel.tied_paths import tied_on_path  # FLINT is slow to import

    with tied_on_path(sides, ladder) as tied:
        is_of_use = may_rewrite if tied.is_rewritten else tied.takes_memory_for_initialised and bool(sides.obligations)
        if not is_of_use or tied.steering.others or tied.unfinished is not FALSE:
            return _as_far_as_run(sides, ladder)
        found = _as_far_as_run(tied, ladder)
        found = with_errors_bounded(found, ladder) if isinstance(found, Proof) and tied.is_rewritten else found
        if isinstance(found, Proof):
            return _seal(found, provisos=found.provisos + (INITIALISED_MEMORY,) * tied.takes_memory_for_initialised)
        return None if tied.is_rewritten else _as_far_as_run(sides, ladder)


def by_paths(goal: Goal, make_guide: MakeGuide, ladder: Ladder) -> Proof | None:
    """Each path of the target refines the source. Raises `UndecidedError`."""
    from llfp.kernel.paths import PathSides, Route

    _require(not (goal.undef_arguments or goal.is_scalable) and goal.options.max_ulp is None)
    functions = (each for side in (goal.source, goal.target) for each in reached_functions(side))
    if any(is_convergent(function, each) for function in functions for each in function.instructions()):
        return None  # other threads take other paths
    proofs, routes, first = list[Proof](), list[Route]([()]), None
    while routes:
        sides = PathSides(first or goal, ladder, make_guide, routes.pop())
        share = ladder.part(1 / 2) if routes or sides.steering.others else ladder
        found = _on_one_path(sides, share) if sides.unfinished is FALSE else None
        if isinstance(found, Proof) and isinstance(found := with_licences_compared(found), Proof):
            proofs.append(found)
        elif sides.unfinished is not FALSE or sides.source.proof_gaps or can_happen(TRUE, sides):
            return None  # else the source is undefined all along it
        first, routes = first or sides, routes + sides.steering.others
    if not proofs:
        return None
    hypotheses = frozenset().union(*(each.hypotheses for each in proofs))
    provisos = tuple(dict.fromkeys(proviso for each in proofs for proviso in each.provisos))
    runs = tuple(run for each in proofs for run in each.runs)
    readings = tuple(sorted({reading for each in proofs for reading in each.readings}))
    return _seal(
        goal=goal, hypotheses=hypotheses, provisos=provisos, readings=readings, method="path by path", runs=runs
    )


def simulation(
    goal: Goal,
    make_planner: MakePlanner,
    prove: Callable[[Goal], Proof | None],
    ladder: Ladder,
    wraps: bool = False,
    is_initialised: bool = False,
) -> Proof | Objection:
    """Each iteration of the target's loops stands for some of the source's. `prove` is given the floats of one lane.

    Raises `UnsupportedError` for a pair that the rule does not cover."""
    from llfp.kernel.simulation.lanes import MayWrapError, UnprovedError
    from llfp.kernel.simulation.product import Simulation

    options = Options(advice=False, undef_inputs=False)
    if goal.options.rules != options.rules or goal.options.max_ulp is not None or goal.undef_arguments:
        raise UnsupportedError("a simulation under other rules")

    def prove_lemma(source: Function, target: Function, may_be_undef: bool) -> tuple[str, ...] | None:
        if not ((found := prove(Goal(source, target, options))) and found.is_closed):
            return None
        _require(_is_about(found, source, target, options))
        return None if may_be_undef and with_harmless_undef(found).undef_places else found.provisos

    run = Simulation(goal, make_planner, prove_lemma, ladder.deadline, wraps)
    run.lemmas.may_assume_canonical = goal.options.compiled
    if is_initialised and run.lemmas.may_be_undef:
        _require(goal.options.compiled)
        run.lemmas.may_be_undef, run.lemmas.provisos[INITIALISED_MEMORY] = False, None
    try:
        run.run()
    except MayWrapError:
        return simulation(goal, make_planner, prove, ladder, True, is_initialised)
    except RecursionError:
        return Objection("an expression is too deep")
    except (UnprovedError, UndecidedError) as error:
        header = run.loop and run.loop.header
        return Objection(f"{error}{f' at or after the loop %{header.name}' if header else ''}")
    places = (each for each in range(len(goal.source.parameters)) if not run.covers_undef(each))
    hypotheses = frozenset[Hypothesis]([*map(NotUndef, places), *(RightCallee(each, True) for each in run.opaque)])
    provisos, readings = tuple(run.lemmas.provisos), tuple(run.contracts.readings)
    return _seal(goal=goal, hypotheses=hypotheses, provisos=provisos, readings=readings, method="simulation")


def with_errors_bounded(proof: Proof, ladder: Ladder) -> Proof | Objection:
    """A refinement of the rewritten source is licensed if each approximation is within its stated error."""
    from llfp.kernel.licences.bounds import licences_used  # FLINT is slow to import

    _require(Pending.ERRORS_BOUNDED in proof.hypotheses)
    if isinstance(found := licences_used(proof.runs[0], ladder), Objection):
        return found
    return _without(proof, [Pending.ERRORS_BOUNDED], provisos=(found[0],), method=found[1])


def with_licences_compared(proof: Proof) -> Proof | Objection:
    """The target may have no licence that the source lacks, since later passes would use it."""
    if Pending.NO_LICENCE_GAINED not in proof.hypotheses:
        return proof
    # The licences of a callee that is still open are compared with its own proof.
    # A `powi` whose order of products shows has been proved only as if it were correctly rounded.
    is_vacuous = proof.runs[0].source_is_undefined is TRUE and (proof.runs[0].is_whole or len(proof.runs) == 1)
    gain = None if is_vacuous else gained_licence(proof.runs, with_powi=bool(proof.provisos))
    return gain or _without(proof, [Pending.NO_LICENCE_GAINED])


def _callee_name(caller: Goal, callee: Proof, options: Options) -> str:
    """The name by which the caller knows the pair that is proved."""
    ours, theirs = caller.source.module.functions, caller.target.module.functions
    names = (
        each for each in (callee.goal.source.name + end for end in ("", FITTED)) if each in ours and each in theirs
    )
    found = [each for each in names if _is_about(callee, ours[each], theirs[each], options)]
    _require(found)
    return found[0]


def with_callees(proof: Proof, callees: Sequence[Proof]) -> Proof:
    """The callee rule. The callees' proofs may rest on each other, by induction over the depth of calls."""
    options = Options(proof.goal.options.rules, max_ulp=proof.goal.options.max_ulp)
    proved = set[Hypothesis]()
    for each in callees:
        name = _callee_name(proof.goal, each, options)
        _require(not each.provisos and not each.undef_places)
        proved |= {RightCallee(name, False), RightCallee(name, each.goal.undef_memory or each.method == "identity")}
    hypotheses = proof.hypotheses.union(*(each.hypotheses for each in callees)) - proved
    return _seal(proof, hypotheses=hypotheses, runs=(*proof.runs, *(run for each in callees for run in each.runs)))


def with_compiled_callees(proof: Proof, callees: Sequence[Proof], callers: Iterable[str] = ()) -> Proof:
    """The callee rule for finished proofs. The source may first be given each callee's target, under its licences.

    The callees that are named in `callers` are left to `by_recursion`."""
    options = proof.goal.options
    _require(options.compiled and options.max_ulp is None and Pending.NO_LICENCE_GAINED not in proof.hypotheses)
    provisos, readings, proved = dict.fromkeys(proof.provisos), dict.fromkeys(proof.readings), set[Hypothesis]()
    assumed = set[Hypothesis]()
    for each in callees:
        name = _callee_name(proof.goal, each, Options(options.rules))
        _require(each.hypotheses == each.callers)
        assumed |= each.callers
        proved |= {RightCallee(name, False), RightCallee(name, True)}
        provisos |= dict.fromkeys(OF_INPUTS.get(proviso, proviso) for proviso in each.provisos)
        readings |= dict.fromkeys(each.readings)
        if RightCallee(name, True) in proof.hypotheses and each.method != "identity":
            provisos[_OF_MEMORY] = None
    for name in callers:
        assumed.add(RightCaller(*(each.module.functions[name] for each in (proof.goal.source, proof.goal.target))))
        proved |= {RightCallee(name, False), RightCallee(name, True)}
        provisos |= dict.fromkeys([_OF_MEMORY] * (RightCallee(name, True) in proof.hypotheses))
    hypotheses = (proof.hypotheses - proved) | assumed
    return _seal(proof, hypotheses=hypotheses, provisos=tuple(provisos), readings=tuple(readings))


def by_recursion(proof: Proof) -> Proof:
    """Induction over the depth of calls. No callee is shared where an attribute could rest on itself."""
    own, goal = RightCaller(proof.goal.source, proof.goal.target), proof.goal
    if own not in proof.hypotheses or proof.hypotheses != proof.callers or not goal.options.poison_inputs:
        return proof
    provisos = dict.fromkeys((*proof.provisos, *(OF_INPUTS.get(each, each) for each in proof.provisos)))
    return _without(proof, [own], provisos=tuple(provisos))


def without_runs(proof: Proof) -> Proof:
    """A finished proof, made small enough to keep."""
    _require(proof.hypotheses == proof.callers)
    return _seal(proof, runs=())


def with_harmless_undef(proof: Proof) -> Proof:
    """A proof on fixed values covers an undef argument of which the target shows only one use at a time."""
    source = proof.goal.source
    left = (uses := UndefUses(source, proof.goal.target)).places
    if left and proof.provisos and has_rewrite_flags(source):
        # The flags license algebra, which knows one value for each variable.
        are_floats = all(isinstance(scalar_of(source.parameters[each].type), FloatType) for each in left)
        left = frozenset() if are_floats and uses.are_no_more_than_the_sources() else left
    for run in proof.runs[: None if proof.method == "path by path" else 1]:
        if run.goal.source is proof.runs[0].goal.source and (cleared := proof.undef_places & {*uses.candidates} - left):
            left |= steering_arguments(run, sorted(cleared))
    return _without(proof, map(NotUndef, proof.undef_places - left))


def with_undef_proved(proof: Proof, other: Proof) -> Proof:
    """Carry a proof on fixed values over, by one of the same pair in which arguments may be undef."""
    _require(_is_about(other, proof.goal.source, proof.goal.target, proof.goal.options))
    # What is left to discharge is looked up in the runs of only one of them.
    _require(all(isinstance(each, NotUndef) or each is Pending.ONE_VSCALE for each in proof.hypotheses))
    _require(not any(isinstance(each, RightCallee) or each is Pending.ERRORS_BOUNDED for each in other.hypotheses))
    hypotheses = set(with_harmless_undef(other).hypotheses)
    if other.provisos and not proof.provisos:
        return _seal(other, hypotheses=frozenset(hypotheses))
    goal = replace(proof.goal, undef_memory=proof.goal.undef_memory and other.goal.undef_memory)
    hypotheses -= {Pending.NO_LICENCE_GAINED}  # compared already
    return _seal(proof, goal=goal, hypotheses=frozenset(hypotheses), runs=(*proof.runs, *other.runs))


def for_initialised_arguments(proof: Proof) -> Proof:
    """C, C++ and Rust give no meaning to computing with an argument that is not initialised."""
    _require(proof.goal.options.compiled)
    provisos = (*proof.provisos, _INITIALISED)
    return _without(proof, map(NotUndef, proof.undef_places), provisos=provisos)


def for_defined_inputs(goal: Goal, proof: Proof) -> Proof:
    """A program of those languages that is defined so far holds no poison, in its arguments or in its memory."""
    plain = replace(goal.options, poison_inputs=False, undef_inputs=False)
    _require(goal.options.compiled and proof.is_closed and _is_about(proof, goal.source, goal.target, plain))
    provisos = (*proof.provisos, _DEFINED)
    return _without(proof, proof.hypotheses, goal=goal, provisos=provisos)


def flattening(goal: Goal, prove: Callable[[Goal], Proof | None], inlined: Inlined) -> Proof | None:
    """What refines the source with its callees inlined and its locals in registers, refines the source."""
    from llfp.kernel.flattening.inlining import flat_pair

    if not (flat := flat_pair(goal.source, goal.target, inlined if goal.options.compiled else None)):
        return None
    if not ((proof := prove(Goal(*flat, goal.options))) and _without(proof, proof.callers).is_closed):
        return None
    _require(_is_about(proof, *flat, goal.options))
    return _seal(proof, goal=Goal(goal.source, goal.target, proof.goal.options))


def by_cases(goal: Goal, selects: Sequence[Instruction], prove: Callable[[Goal], object]) -> Proof | None:
    """What allows the target with a branch before each of these selects, allows the target."""
    from llfp.kernel.splitting import with_branches

    if not selects or any(each.callee_name == goal.target.name for each in reached_instructions(goal.target)):
        return None
    split = replace(goal, target=with_branches(goal.target, selects))
    if not isinstance(proof := prove(split), Proof):
        return None
    _require(_is_about(proof, goal.source, split.target, goal.options))
    return _seal(proof, goal=replace(proof.goal, target=goal.target))


Instance = Callable[[int, Goal], Proof | None]
"""Tries to prove a pair at one value of `vscale`."""


def _at_vscale(goal: Goal, vscale: int, prove: Instance) -> Proof | None:
    instance = Goal(at_vscale(goal.source, vscale), at_vscale(goal.target, vscale), goal.options)
    if proof := prove(vscale, instance):
        _require(_is_about(proof, instance.source, instance.target, goal.options))
    return proof if proof and proof.is_closed else None


def lane_by_lane(proof: Proof, prove: Instance) -> Proof | None:
    """The semantics runs scalable vectors at one length, and what it proves there holds for every longer one."""
    goal, hypotheses = proof.goal, proof.hypotheses
    if not covers_vscales(goal.source, goal.target) or any(map(ties_lanes, proof.runs)):
        return None
    if allows_vscale(goal.source, 1):
        # What is undefined in a lane that the shortest vector lacks excuses nothing there.
        if not (shortest := _at_vscale(goal, 1, prove)):
            return None
        proof = _seal(proof, provisos=proof.provisos or shortest.provisos, hypotheses=hypotheses | shortest.hypotheses)
    return _without(proof, [Pending.ONE_VSCALE], goal=replace(goal, undef_memory=False))


def at_each_vscale(goal: Goal, prove: Instance) -> Proof | None:
    values, is_complete = vscales(goal.source)
    proofs = [proof for each in values if (proof := _at_vscale(goal, each, prove))]
    if not is_complete or len(proofs) < len(values):
        return None
    weakest = next((each for each in proofs if each.provisos), proofs[0])
    hypotheses = frozenset().union(*(each.hypotheses for each in proofs))
    scope = f", where vscale is {', '.join(map(str, values))}" + " (all that AArch64 allows)" * is_bounded_by_sve(
        goal.source
    )
    return _seal(weakest, goal=replace(goal, undef_memory=False), hypotheses=hypotheses, scope=scope)


def composition(first: Proof, second: Proof) -> Proof:
    """Refinement is transitive. Stated errors are not, since they add up."""
    options = first.goal.options
    _require(first.is_closed and second.is_closed and second.goal.options.undef_inputs >= options.undef_inputs)
    _require(_is_about(second, first.goal.target, second.goal.target, options) and options.max_ulp is None)
    provisos = tuple(dict.fromkeys(first.provisos + second.provisos))
    goal = Goal(first.goal.source, second.goal.target, options)
    hypotheses, readings = first.hypotheses | second.hypotheses, tuple(dict.fromkeys(first.readings + second.readings))
    return _seal(goal=goal, hypotheses=hypotheses, provisos=provisos, readings=readings, method="pass by pass")
