"""Whether the source is defined for any input. If not, every target is right, and the verdict says nothing."""

from contextlib import suppress
from dataclasses import replace

from llfp.check.exactness import FIRST_LOOK
from llfp.check.explain.traces import argument_terms, circumstances, named, show_inputs
from llfp.check.result import Result, Witness, unknown
from llfp.engines.exact import Model
from llfp.errors import UnsupportedError
from llfp.ir.model import Function
from llfp.kernel.options import Options
from llfp.kernel.sides import Goal
from llfp.semantics.behaviour import Behaviour
from llfp.semantics.execution import execute
from llfp.semantics.machine import Machine
from llfp.semantics.state.choices import Choices
from llfp.semantics.state.records import Undefined
from llfp.solver.ladder import Ladder, UndecidedError
from llfp.solver.sampling import stated_answers
from llfp.solver.search import Conjecture, Search, can_be_met
from llfp.terms.bits import all_, any_
from llfp.terms.term import FALSE, SOURCE_CHOICE, TRUE, Term, variables

_SECONDS = 1.0


def _run(source: Function, options: Options, ladder: Ladder) -> Behaviour:
    return execute(Machine(Goal(source, source, options).world(ladder), source, Choices(SOURCE_CHOICE)), FIRST_LOOK)


def _plain_input(run: Behaviour) -> Model:
    """Every number is 1, and each pointer has an object of its own."""
    model = Model(tables=stated_answers(run.assumptions))
    for place, term in enumerate(variables(argument_terms(run.world))):
        if f := term.data.format:
            model.values[term] = f.encoded(f.one, term.sort)
        elif term.data.role in ("", "block"):
            model.values[term] = len(run.world.blocks) + 1 + place if term.data.role else 1
    return model


def _input_without(run: Behaviour, excuse: Term, ladder: Ladder) -> Model | None:
    """An input on which no choices of the run meet the condition."""
    excuse |= ~all_(run.assumptions + run.preconditions)
    plain = _plain_input(run)
    if not (can_be_met(excuse, plain, ladder) if excuse.depends & SOURCE_CHOICE else plain.holds(excuse)):
        return plain
    refutation = Search([Conjecture(FALSE)], excuse, run.choices.made, ladder).refutation()
    return refutation and Model(plain.values | refutation.model.values, refutation.model.tables)


def _undefined(places: list[Undefined]) -> Term:
    return any_(each.condition for each in places)


def _always_undefined(run: Behaviour, ladder: Ladder) -> Undefined:
    """The first place by which every input has met undefined behaviour."""
    low, high = 0, len(run.undefined) - 1
    with suppress(UndecidedError):
        while low < high:
            middle = (low + high) // 2
            if _input_without(run, _undefined(run.undefined[: middle + 1]), ladder):
                low = middle + 1
            else:
                high = middle
    return run.undefined[high]


def with_witness(result: Result, source: Function, options: Options, ladder: Ladder) -> Result:
    """An acceptance with an input on which the source is defined, or else with the reason why there is none."""
    ladder = Ladder.within(max(0.05, min(_SECONDS, ladder.remaining())))
    try:
        run = _run(source, options, ladder)
        undefined, model = _undefined(run.undefined), None
        if run.unfinished not in (FALSE, TRUE):
            with suppress(UndecidedError):
                model = _input_without(run, undefined | run.unfinished, ladder.part(1 / 2))
        is_complete = model is not None or run.unfinished is FALSE
        if model := model or _input_without(run, undefined, ladder):
            witness = Witness(show_inputs(run.world, model), circumstances(run.world, model), is_complete)
            return replace(result, witness=witness)
        if not _input_without(run, FALSE, ladder):
            return unknown("what is assumed of the source contradicts itself", result.method)
    except (UndecidedError, UnsupportedError):
        return replace(result, notes=(*result.notes, "no input was found on which the source is defined"))
    _, reason, instruction, _ = _always_undefined(run, ladder)
    line = f" on line {instruction.span.line}" if instruction and instruction.span else ""
    reason = f"the source always has undefined behaviour, at the latest where {named(instruction)}{line} {reason}"
    return replace(result, reason=reason, vacuous=True)


def is_ever_defined(goal: Goal) -> bool:
    """False only if the source is known never to be."""
    with suppress(UndecidedError, UnsupportedError):
        run = _run(goal.source, goal.options, ladder := Ladder.within(_SECONDS))
        return _input_without(run, _undefined(run.undefined), ladder) is not None
    return True


def keeps_its_flags(source: Function, options: Options, ladder: Ladder) -> bool:
    """Whether the source is defined on some input that breaks none of its flags."""
    with suppress(UndecidedError):
        run = _run(source, options, ladder)
        broken = any_(
            step.path & cause for step in run.trace.steps if step.instruction.flags for cause, *_ in step.poison_causes
        )
        return _input_without(run, _undefined(run.undefined) | broken, ladder) is not None
    return False
