"""Floats that the source computes before a loop and the target after it. Their choices stay open across the cut.

That is as if the source computed them after its loop, which it may if nothing else has seen them by then.
"""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence

from llfp.ir.analysis.reachability import reachable
from llfp.kernel.simulation.lanes import REGROUPED, Expression, Lane
from llfp.kernel.simulation.state import State

Column = tuple[Lane, ...]
"""One value on each of the paths."""
_DEEPEST = 12


def _own(lanes: Iterable[Lane]) -> set[Expression]:
    roots = [each for each in lanes if isinstance(each, Expression) and each.is_own]
    return set(reachable(roots, lambda node: (each for each in node.args if each.is_own)))


def postponed(
    paths: Sequence[State],
    registers: Mapping[str, list[Column]],
    unused: Container[str],
    merged: Callable[[Column], Lane],
) -> Iterator[tuple[str, Expression]]:
    """The source's registers that are still its own operations after the merge, now on merged operands."""
    waiting = {name: each[0] for name, each in registers.items() if name in unused and len(each) == 1}
    if not any(getattr(each[0], "is_own", False) for each in waiting.values()):
        return
    others = (lane for name, each in registers.items() if name not in waiting for column in each for lane in column)
    seen = _own(others)
    for path in paths:
        stored = (each.lane for each in path.source.writes)
        seen |= _own([*stored, *path.spent, *path.proved, *path.read_back, *path.own_integers.values()])
    made, places = dict[Column, Expression | None](), dict[tuple[int, Expression], Column]()

    def rebuilt(column: Column, depth: int) -> Expression | None:
        nodes = [e for path, each in zip(paths, column, strict=True) if isinstance(e := path.refined(each), Expression)]
        if len(nodes) < len(column) or any(each.integer and (each.is_own or each is not nodes[0]) for each in nodes):
            return None
        if not any(each.is_own for each in nodes):
            return lane if isinstance(lane := merged(tuple(nodes)), Expression) else None
        if column not in made:
            made[column] = operation(column, nodes, depth)
        return made[column]

    def operation(column: Column, nodes: list[Expression], depth: int) -> Expression | None:
        first, shapes = nodes[0], {(e.operator, e.flags, e.is_own, *(arg.type for arg in e.args)) for e in nodes}
        is_pure = first.args and not first.name.startswith(("@", "experimental.", REGROUPED, "freeze"))
        if not (depth and is_pure and len(shapes) == 1 and seen.isdisjoint(nodes)):
            return None
        if any(places.setdefault(each, column) != column for each in enumerate(nodes)):
            return None  # one execution would become two
        args = [arg for each in zip(*(e.args for e in nodes), strict=True) if (arg := rebuilt(each, depth - 1))]
        if len(args) < len(first.args):
            return None
        (node := Expression(first.operator, tuple(args), first.flags)).is_own = True
        node.is_determined = first.is_determined
        return node

    for name, column in waiting.items():
        if getattr(column[0], "is_own", False) and (value := rebuilt(column, _DEEPEST)):
            yield name, value
