"""A function that calls itself. By induction over the depth of calls, both sides may call the target there."""

from llfp.ir.analysis.linkage import is_exact, qualifiers_of
from llfp.ir.catalogue.effects import Effect, ruled_out
from llfp.kernel.callees import asks_more_of_callers
from llfp.kernel.sides import Goal


def is_inductive(goal: Goal) -> bool:
    """The proof must cover all that such a call passes, and nothing that the target gains may rest on itself."""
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
