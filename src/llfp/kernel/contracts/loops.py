"""The properties in `!llvm.loop`."""

from collections.abc import Iterator

from llfp.ir.analysis.cfg import Loop, natural_loops
from llfp.ir.attachments import loop_branches, loop_properties
from llfp.ir.catalogue import metadata
from llfp.ir.model import Function, Instruction
from llfp.ir.nodes import node_contents
from llfp.kernel.contracts.headers import Difference
from llfp.kernel.contracts.runs import Runs, SideRun


def _promises(function: Function, branch: Instruction) -> dict[str, tuple[object, ...]]:
    found: dict[str, tuple[object, ...]] = {}
    for name, node in loop_properties(function.module, branch):
        if not metadata.LOOP.ignores(name):
            found[name] = (*found.get(name, ()), node_contents(function.module, node))
    return found


def _loops(run: SideRun) -> list[tuple[Function, Loop]]:
    functions = sorted(run.trace.functions_run, key=lambda each: each.name)
    return [(function, loop) for function in functions for loop in natural_loops(function).loops]


def loop_differences(runs: Runs) -> Iterator[Difference]:
    """A loop is compared with those that it runs in step with. If there are none, with every loop of the source."""
    functions = sorted(runs.target.trace.functions_run, key=lambda each: each.name)
    for function, branch in ((owner, each) for owner in functions for each in owner.instructions()):
        if not (promises := _promises(function, branch)):
            continue
        pairs = zip(runs.source.cuts, runs.target.cuts, strict=False)
        loops = [(a.function, a.loop) for a, b in pairs if branch in loop_branches(b.loop, surely=False)]
        if not loops and len(every := _loops(runs.source)) >= len(_loops(runs.target)):
            loops = every
        latches = ((owner, each) for owner, loop in loops for each in loop_branches(loop, surely=True))
        for each in [_promises(*each) for each in latches] or [{}]:
            yield from (Difference(change, "a loop", branch.span) for change in metadata.LOOP.changes(each, promises))
