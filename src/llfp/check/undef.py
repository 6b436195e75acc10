"""Carrying a verdict on fixed arguments over to those that are `undef`."""

from dataclasses import replace

from llfp.check.exactness import find
from llfp.check.judgement import result_of
from llfp.check.result import Options, Result, Verdict
from llfp.check.stepwise import find_stepwise
from llfp.errors import UnsupportedError
from llfp.ir.analysis.callgraph import reached_instructions
from llfp.ir.model import REWRITE_FLAGS, Function
from llfp.ir.types import FloatType, scalar_of
from llfp.kernel.undef.uses import UndefUses
from llfp.solver.ladder import Ladder


def with_undef(result: Result, source: Function, target: Function, options: Options, ladder: Ladder) -> Result:
    """The verdict on a pair that is right for arguments that are not undef."""
    uses = UndefUses(source, target)
    if not (places := uses.places):
        return result
    parameters = [source.parameters[place] for place in sorted(places)]
    names = " or ".join(f"`%{each.name}`" for each in parameters)
    advice = f"it is {result.verdict} unless {names} is undef: mark that `noundef`, or give --disable-undef-input"
    has_licences = any(each.flags & REWRITE_FLAGS for each in reached_instructions(source))
    are_floats = [isinstance(scalar_of(each.type), FloatType) for each in parameters]
    undecided = replace(result, verdict=Verdict.UNKNOWN, reason=advice, notes=())
    if result.verdict is Verdict.ALLOWED and has_licences:
        # The flags license algebra, which knows one value for each variable.
        return result if all(are_floats) and uses.are_no_more_than_the_sources() else undecided
    # A licence that the target gains has been looked for already.
    stepwise = find_stepwise(source, target, options, ladder, explain=False, undef_arguments=places)
    if stepwise and stepwise.proved and (result.verdict is Verdict.ALLOWED or not stepwise.proviso):
        return result
    try:
        second = result_of(find(source, target, options, ladder, undef_arguments=places))
    except UnsupportedError:
        return undecided
    if second.verdict is Verdict.UNKNOWN:
        return replace(second, reason=f"{advice}; with undef, {second.reason}")
    if second.verdict is Verdict.INCORRECT and has_licences and any(are_floats):
        return undecided
    if second.verdict is Verdict.INCORRECT:
        return replace(second, notes=(*second.notes, advice))
    return second if result.verdict is Verdict.CORRECT else result
