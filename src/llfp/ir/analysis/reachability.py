"""What can be reached in any graph."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

T = TypeVar("T", bound=Hashable)


def reachable(starts: Iterable[T], successors: Callable[[T], Iterable[T]]) -> dict[T, T]:
    """The starts and all that they lead to, breadth first, each with the start that it was first reached from."""
    found = {each: each for each in starts}
    pending = list(found)
    for node in pending:
        for successor in successors(node):
            if successor not in found:
                found[successor] = found[node]
                pending.append(successor)
    return found
