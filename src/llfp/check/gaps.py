"""Where the model of a pair falls short of its IR, so that a proof or a counterexample would not count."""

from itertools import combinations

from llfp.check.sides import Sides
from llfp.semantics.attributes import unmodelled_promises
from llfp.semantics.libc import is_known_to_llvm
from llfp.semantics.values import Pointer
from llfp.terms.bits import all_, eq, equals
from llfp.terms.term import Term

_ABOUT_ALIASING = frozenset({"!tbaa", "!alias.scope", "!noalias", "!noalias.addrspace"})


def proof_gaps(sides: Sides) -> list[str]:
    gaps = sorted(sides.source.proof_gaps | sides.target.proof_gaps)
    if gained := unmodelled_promises(sides.target.function):
        gained -= unmodelled_promises(sides.source.function)
    return gaps + [f"the target adds `{name}`, which is not modelled" for name in sorted(gained)]


def refutation_gaps(sides: Sides) -> list[str]:
    source, target = sides.source, sides.target
    gaps = sorted(source.refutation_gaps | target.refutation_gaps)
    for name in sorted(source.unknown_callees ^ target.unknown_callees):
        if is_known_to_llvm(name):
            gaps.append(f"the library function @{name} is not modelled")
    if len(source.memory.escaped) != len(target.memory.escaped):
        gaps.append("their locals do not correspond")
    if source.memory.history or target.memory.history:
        ignored = unmodelled_promises(source.function) - _ABOUT_ALIASING - {"captures", "initializes"}
        gaps += [f"the source's `{name}` is not modelled" for name in sorted(ignored)]
    return gaps


def apart(sides: Sides) -> Term | None:
    """That no two pointer arguments or globals are the same object, if the source makes promises about aliasing."""
    if not (sides.source.memory.history and unmodelled_promises(sides.source.function) & _ABOUT_ALIASING):
        return None
    blocks = [lane.block for lanes in sides.world.arguments() for lane in lanes if isinstance(lane, Pointer)]
    distinct = [~eq(a, b) for a, b in combinations(blocks, 2)]
    return all_([*distinct, *(~equals(block, number) for block in blocks for number in sides.world.blocks.values())])
