"""The defined callees that need no proof of their own for both sides to call the target's."""

from llfp.ir.analysis.linkage import is_exact, qualifiers_of
from llfp.ir.catalogue.effects import Effect, ruled_out
from llfp.ir.catalogue.headers import convention
from llfp.ir.model import Function
from llfp.kernel.callees import asks_more_of_callers
from llfp.kernel.sides import Goal


def external_copies(goal: Goal) -> set[str]:
    """Those of which the source has a copy to inline, and the target only the same declaration."""

    def header(function: Function) -> object:
        parameters = [(each.type, each.attributes) for each in function.parameters]
        return function.attributes, function.return_attributes, parameters, convention(function.qualifiers)

    ours, theirs = goal.source.module, goal.target.module
    called = {each.callee_name or "" for each in goal.target.instructions()}
    lost = (name for name in called if ours.defines(name) and name in theirs.functions and not theirs.defines(name))
    pairs = ((ours.functions[name], theirs.functions[name]) for name in lost)
    return {a.name for a, b in pairs if a.linkage == "available_externally" and header(a) == header(b)}


def is_inductive(goal: Goal) -> bool:
    """Whether the function calls itself, which then refines the source by induction over the depth of calls.

    The proof must cover all that such a call passes, and nothing that the target gains may rest on itself."""
    target, name = goal.target, goal.target.name
    if not goal.options.compiled or goal.source.name != name or not goal.source.module.defines(name):
        return False
    if not any(each.callee_name == name for each in target.instructions()):
        return False
    written = goal.source.module.functions[name]
    gained = ruled_out(target.attributes) - ruled_out(written.attributes)
    if (
        gained & {Effect.NEVER_RETURNS, Effect.RECURSES}
        or "mustprogress" in target.attributes.keys() - written.attributes
    ):
        return False
    before, after = ((e.return_type, [(p.type, p.attributes) for p in e.parameters]) for e in (written, goal.source))
    is_defined = all("noundef" in each.attributes for each in written.parameters)
    is_own = is_exact(target.module, qualifiers_of(target)) and target.module is not written.module
    return before == after and is_defined and is_own and not asks_more_of_callers(written, target)
