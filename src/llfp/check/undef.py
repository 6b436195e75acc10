"""Carrying a verdict on fixed arguments over to those that are `undef`."""

from dataclasses import replace

from llfp.check.exactness import find, with_licences_compared
from llfp.check.result import Result, unknown
from llfp.check.stepwise import find_stepwise
from llfp.errors import UnsupportedError
from llfp.ir.model import Function, Local, Parameter
from llfp.ir.types import ArrayType, FloatType, StructType, scalar_of
from llfp.kernel import proof as rules
from llfp.kernel.licences.operations import has_rewrite_flags
from llfp.kernel.proof import Proof
from llfp.kernel.sides import Goal
from llfp.kernel.undef.uses import stored_types
from llfp.solver.ladder import Ladder

_COMPILED_SECONDS, _COMPILED_STEPS = 0.5, 60  # for making a verdict `correct` that is `allowed` already


def _is_unpacked(function: Function, parameter: Parameter) -> bool:
    """Whether it may be a small struct that is stored to be read by fields, each of which is then undef by itself."""
    body = list(function.instructions())
    stored = (each.operands[0] for each in body if each.opcode == "store")
    return any(isinstance(each, Local) and each.name == parameter.name for each in stored) and any(
        each.opcode == "alloca" and isinstance(each.element_type, StructType | ArrayType) for each in body
    )


def _splits_a_store(goal: Goal) -> bool:
    """LangRef does not say whether the bytes of a stored undef stay together."""
    ours, theirs = map(stored_types, (goal.source, goal.target))
    return bool(ours - theirs) and (theirs - ours).total() > 1


def with_undef(proof: Proof, ladder: Ladder) -> Proof | Result:
    """The verdict on a pair that is right for arguments that are not undef."""
    if not (places := (proof := rules.with_harmless_undef(proof)).undef_places):
        return proof
    if not proof.goal.options.compiled:
        return _for_undef(proof, places, ladder, explain=True)
    is_short = not proof.callers and all(len(each.source.trace.steps) <= _COMPILED_STEPS for each in proof.runs)
    brief = Ladder.within(min(_COMPILED_SECONDS, ladder.remaining() / 2))
    found = _for_undef(proof, places, brief, explain=False) if is_short else None
    return found if isinstance(found, Proof) else rules.for_initialised_arguments(proof)


def _for_undef(proof: Proof, places: frozenset[int], ladder: Ladder, explain: bool) -> Proof | Result:
    goal = Goal(proof.goal.source, proof.goal.target, proof.goal.options, undef_arguments=places)
    parameters = [goal.source.parameters[place] for place in sorted(places)]
    names, verdict = " or ".join(f"`%{each.name}`" for each in parameters), "allowed" if proof.provisos else "correct"
    advice = f"it is {verdict} unless {names} is undef: mark that `noundef`, or give --disable-undef-input"
    has_licences, undecided = has_rewrite_flags(goal.source), unknown(advice, proof.method)
    if proof.provisos and has_licences:
        return undecided
    finding = find_stepwise(goal, ladder, explain=False)
    try:
        if not (finding and finding.proof and (proof.provisos or not finding.proof.provisos)):
            finding = find(goal, ladder, explain)
        if finding.proof:
            carried = rules.with_undef_proved(proof, finding.proof)
            if not (left := carried.undef_places):
                return with_licences_compared(carried)
            # The first proof has covered these by a rule that the second lacks.
            wider = None if left <= places else _for_undef(proof, places | left, ladder, explain=False)
            return wider if isinstance(wider, Proof) else undecided
    except UnsupportedError:
        return undecided
    if not finding.explanation:
        return unknown(f"{advice}; with undef, {finding.doubt}", finding.method)
    is_rewritten = has_licences and any(isinstance(scalar_of(each.type), FloatType) for each in parameters)
    if is_rewritten or _splits_a_store(goal) or any(_is_unpacked(goal.source, each) for each in parameters):
        return undecided
    return replace(finding.failure(), notes=(advice,))
