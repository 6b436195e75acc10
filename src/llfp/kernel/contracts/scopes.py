"""Which accesses `!alias.scope` and `!noalias` keep apart. Most have no names, so that relation is compared."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import combinations_with_replacement, product
from typing import NamedTuple

from llfp.ir.analysis.addresses import Addresses, constants_in, derives_address
from llfp.ir.analysis.cfg import Loop, natural_loops
from llfp.ir.attachments import Scope, alias_scopes, listed_scopes
from llfp.ir.catalogue.effects import ACCESSES, ARGUMENT_ACCESSES, OTHER_ACCESSES, ruled_out_at
from llfp.ir.model import ConstantExpression, Function, Instruction
from llfp.ir.types import PointerType, scalar_of
from llfp.kernel.contracts.headers import at_line
from llfp.kernel.contracts.places import Cover, Place, Places
from llfp.kernel.contracts.runs import Level, Requirement, surely_implies
from llfp.semantics.state.blocks import arms
from llfp.semantics.state.world import ERRNO_BLOCK
from llfp.terms.bits import all_, any_, eq
from llfp.terms.term import FALSE, TRUE, Term

_ANYWHERE, _ELSEWHERE = "anywhere", "elsewhere"
"""Roots of a pointer that are no parameters: one that is loaded or returned, and a local or a global."""
_PAIR_LIMIT = 400
_DECLARE = "llvm.experimental.noalias.scope.decl"


class Label(NamedTuple):
    """The scopes of one domain that an access is in, and those that it is kept from."""

    domain: tuple[int, str]
    """With the step at which its function was entered, unless functions share it."""
    inside: frozenset[Scope | str]
    outside: frozenset[Scope | str]
    depth: int
    """How many loops are around the call of its function."""
    iterations: tuple[tuple[Loop, int, frozenset[Scope]], ...] = ()
    """The loops around it that declare scopes anew, each with its iteration and those scopes."""

    def excludes(self, other: "Label") -> int | None:
        """None if they may alias. Otherwise they do not, within one iteration of so many enclosing loops."""
        if self.domain != other.domain or not self.inside or not self.inside <= other.outside:
            return None
        theirs, depth = {loop: count for loop, count, _ in other.iterations}, 0
        for loop, count, declared in self.iterations:
            if loop in theirs and declared & self.inside:
                if theirs[loop] != count:
                    return None
                depth = loop.depth
        return self.depth + depth


Labels = frozenset[Label]


def separation(ours: Labels, theirs: Labels) -> int | None:
    """None unless they are kept apart. Otherwise as `Label.excludes`."""
    depths = (each for a, b in product(ours, theirs) for each in (a.excludes(b), b.excludes(a)))
    return min((each for each in depths if each is not None), default=None)


def _has_fixed_address(function: Function) -> bool:
    """Whether a pointer may be made from a constant number, and so have no root."""
    made = (each for one in function.instructions() if derives_address(one) for each in one.operands)
    constants = (each for value in made for each in constants_in(value) if isinstance(each, ConstantExpression))
    return any(each.instruction.opcode == "inttoptr" for each in constants)


def _declarations(function: Function) -> list[Instruction]:
    return [each for each in function.instructions() if (each.callee_name or "").startswith(_DECLARE)]


class Scopes:
    """What a side surely promises can justify a target. What it may promise must be justified, and casts doubt."""

    def __init__(self, places: Places, surely: bool = False) -> None:
        self._places, self._run, self._surely = places, places.run, surely
        self._declared, self._addresses = cache(self._find_declared), cache(Addresses)
        self._has_fixed_address = cache(_has_fixed_address)

    def _find_declared(self, function: Function) -> dict[Loop, frozenset[Scope]] | None:
        """None if they may be declared anew in a cycle that is no loop."""
        found: dict[Loop, frozenset[Scope]] = defaultdict(frozenset)
        for each in (declarations := _declarations(function)):
            for loop in self._run.loops(function).get(each, ()):
                found[loop] |= listed_scopes(function.module, getattr(each.operands[0], "text", ""))
        return None if declarations and natural_loops(function).irreducible else found

    @cached_property
    def _shared_domains(self) -> set[str]:
        users = Counter(
            domain
            for function in self._run.trace.functions_run
            for domain in {domain for each in function.instructions() for domain in alias_scopes(function.module, each)}
        )
        return {domain for domain, count in users.items() if count > 1}

    def _iterations(self, place: Place, level: Level) -> Iterator[tuple[Loop, int, frozenset[Scope]]]:
        declared = self._declared(level.function) or {}
        for loop in filter(declared.__contains__, self._run.loops_around(level)):
            count, header = self._run.iteration(loop, place.step)
            # While one path is in an inner loop, the header may run again for another.
            if self._surely or not loop.children or surely_implies(place.guard, header.path):
                yield loop, count, declared[loop]

    def written(self, place: Place) -> Iterator[Label]:
        for number, level in enumerate(place.stack):
            for domain, (inside, outside) in alias_scopes(level.function.module, level.instruction).items():
                if not self._surely and domain in self._shared_domains:
                    yield Label((-1, domain), frozenset(inside), frozenset(outside), 0)
                elif not self._surely or self._declared(level.function) is not None:
                    depth, iterations = self._run.depth(place.stack[:number]), tuple(self._iterations(place, level))
                    yield Label((level.entry, domain), frozenset(inside), frozenset(outside), depth, iterations)

    def _roots(self, level: Level, operands: list[int]) -> set[str]:
        function, addresses = level.function, self._addresses(level.function)
        pointers = (level.instruction.operands[each] for each in operands)
        roots = {
            name for each in pointers if isinstance(scalar_of(each.type), PointerType) for name in addresses.roots(each)
        }
        parameters = {f"%{each.name}" for each in function.parameters}
        return ({_ANYWHERE} if self._has_fixed_address(function) else set()) | {
            name if name in parameters else _ELSEWHERE if name[0] == "@" or name in addresses.locals else _ANYWHERE
            for name in roots
        }

    def implied(self, place: Place) -> Iterator[Label]:
        """What the `noalias` parameters of the running functions say, which the inliner writes as scopes."""
        instruction, call = place.instruction, place.call
        operands = list(range(len(instruction.operands)))[instruction.opcode == "store" :]
        reach = ACCESSES - ruled_out_at(instruction.call, call.callee) if call and instruction.call else frozenset()
        others = {_ANYWHERE} if reach & OTHER_ACCESSES else set()
        if reach - ARGUMENT_ACCESSES or place.block.value == ERRNO_BLOCK:
            others.add(_ELSEWHERE)
        for number, level in reversed(list(enumerate(place.stack))):
            function, roots = level.function, self._roots(level, operands) | others
            site = level.call.instruction.call if level.call else None
            names = [f"%{each.name}" for each in function.parameters]
            restricted = {
                names[n]
                for n, each in enumerate(function.parameters)
                if "noalias" in each.attributes or (site and "noalias" in site.argument_attributes[n])
            }
            if restricted:
                uses, at_risk = self._addresses(function).uses, restricted if _ANYWHERE in roots else ()
                escaped = {name for name in at_risk if any(each.kind == "escapes" for each in uses(name))}
                inside = frozenset(roots if roots <= restricted else ())
                depth = self._run.depth(place.stack[:number])
                yield Label((level.entry, ""), inside, frozenset(restricted - roots - escaped), depth)
            operands, others = [n for n, name in enumerate(names) if name in roots], roots.difference(names)

    def classes(self) -> dict[tuple[Labels, bool], list[Place]]:
        """The places by their labels, and by whether they write."""
        found = defaultdict(list)
        for place in self._places.all:
            if not place.is_part and (
                labels := frozenset((*self.written(place), *(self.implied(place) if self._surely else ())))
            ):
                found[labels, place.writes].append(place)
        return found

    def hidden_markers(self, classes: dict[tuple[Labels, bool], list[Place]]) -> dict[Term, Instruction]:
        """By local, a lifetime marker that is kept apart from an access of that local, which may then move past it."""
        return {
            marker.block: marker.instruction
            for marker in (self._places.markers() if classes else ())
            if (own := frozenset(self.written(marker)))
            for (labels, _), places in classes.items()
            if separation(own, labels) is not None and any(marker.block in arms(each.block) for each in places)
        }


def scope_claims(source: Places, target: Places, cover: Cover, loops_are_cut: bool) -> Iterator[Requirement]:
    """Any two accesses that the target keeps apart are kept apart in the source, or never overlap."""
    theirs = Scopes(target).classes()
    ours = Scopes(source, surely=True).classes() if theirs else {}
    if hidden := Scopes(target).hidden_markers(theirs):
        for local in hidden.keys() - Scopes(source, surely=True).hidden_markers(ours).keys():
            line = at_line(hidden[local].span)
            yield Requirement(FALSE, f"the target's scopes keep a lifetime marker{line} apart from its own local")
    labels = {place: each for (each, _), places in ours.items() for place in places}
    near = {
        key: list(dict.fromkeys(labels[each] for place in places for each in cover.candidates(place) if each in labels))
        for key, places in theirs.items()
    }

    @cache
    def is_covered(key: tuple[Labels, bool], by: frozenset[Labels]) -> Term:
        return all_(cover.holds(place, lambda each: labels.get(each) in by) for place in theirs[key])

    for first, second in combinations_with_replacement(theirs, 2):
        if not (first[1] or second[1]) or (depth := separation(first[0], second[0])) is None:
            continue

        def is_apart(a: Labels, b: Labels, depth: int = depth) -> bool:
            return (own := separation(a, b)) is not None and (own <= depth or not loops_are_cut)

        ways = []
        for seed in near[first]:
            if right := frozenset(each for each in near[second] if is_apart(seed, each)):
                left = frozenset(each for each in near[first] if all(is_apart(each, other) for other in right))
                ways.append((len(left) * len(right), is_covered(first, left) & is_covered(second, right)))
        # Under induction a disjunction could pick another way in each iteration, so only the best is used.
        holds = max(ways, key=lambda each: (each[1] is TRUE, each[1] is not FALSE, each[0]), default=(0, FALSE))[1]
        if holds is not TRUE and len(theirs[first]) * len(theirs[second]) <= _PAIR_LIMIT:
            pairs = list(product(theirs[first], theirs[second]))
            if not loops_are_cut or all(target.run.depth(each.stack) <= depth for pair in pairs for each in pair):
                holds |= ~any_(a.overlaps(b) for a, b in pairs)
            elif all(not (a.call or b.call) and eq(a.block, b.block) is FALSE for a, b in pairs):
                holds = TRUE
        lines = "".join(at_line(theirs[each][0].instruction.span) for each in (first, second)).replace(") (", " and ")
        yield Requirement(
            holds,
            f"the target's `!alias.scope` and `!noalias` keep apart two accesses{lines} that the source's may not",
        )
