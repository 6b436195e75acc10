"""Showing that the target's values refine the source's."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, combinations, islice

from llfp.ir.analysis.reachability import reachable
from llfp.ir.types import I1
from llfp.kernel.simulation.arithmetic import Arithmetic, constant
from llfp.kernel.simulation.arithmetic import bits_of as address_of
from llfp.kernel.simulation.decoding import ERRNO, STRICT
from llfp.kernel.simulation.lanes import (
    CONSTANT,
    NULL,
    POISON,
    Address,
    Bit,
    Expression,
    Integer,
    Lane,
    Operator,
    UnprovedError,
)
from llfp.kernel.simulation.lemmas import Lemmas
from llfp.kernel.simulation.operations import PREDICATES, is_unmatched, sets_errno
from llfp.kernel.simulation.orders import TESTS, Orders
from llfp.kernel.simulation.progressions import MULTIPLIED, Reals
from llfp.kernel.simulation.regrouping import regroup, reorder
from llfp.kernel.simulation.respelling import COMMUTATIVE, chosen
from llfp.kernel.simulation.state import Pair, State
from llfp.solver.facts import Facts
from llfp.solver.polynomials import Polynomial, is_zero, remainder, unknowns_of, without_multiples
from llfp.terms.bits import all_, any_
from llfp.terms.term import FALSE, TRUE, Term

REGROUPS = "a reduction is regrouped under its flags"
_LARGE, _MOST_CASES, _FEW = 200, 24, 2
_DEEPEST = 4  # tests
Calls = list[tuple[Expression, Term]]
_SMALL = 6  # operations of the source, up to which an exact lemma is tried before regrouping


def _are_congruent(difference: Polynomial, modulus: int) -> Term:
    rest = without_multiples(difference, modulus)
    return TRUE if rest.value == 0 else is_zero(difference) | is_zero(remainder(rest, modulus))


def has_value(actual: Lane, expected: Lane) -> Term:
    """That an integer or an address is poison, or else is as described. Whether the description is poison is left."""
    if isinstance(actual, Integer) and isinstance(expected, Integer):
        difference = actual.value - expected.value
        if actual.fits & expected.fits:
            return actual.poison | is_zero(difference)
        return actual.poison | _are_congruent(difference, 1 << actual.width)
    if isinstance(actual, Address) and isinstance(expected, Address) and actual.root is expected.root:
        if expected.trail is None:
            return actual.poison | _are_congruent(actual.offset - expected.offset, actual.root.modulus)
        return actual.poison | (FALSE if actual.trail is None else is_zero(actual.offset - expected.offset))
    if isinstance(actual, Bit) and isinstance(expected, Bit):
        return actual.poison | ~(actual.holds ^ expected.holds)
    return actual.poison


def _own_nodes(state: State, root: Expression) -> list[Expression]:
    def is_own(each: Expression) -> bool:
        return each.is_own and each not in state.proved

    return list(reachable([root] * is_own(root), lambda each: filter(is_own, each.args)))


def _first_part(test: Term) -> Term:
    """One of the comparisons that it is made of."""
    while test.args:
        test = test.args[0]
    return test


def _same_calls(facts: Facts, ours: Calls, theirs: Calls, depth: int = _DEEPEST) -> bool:
    """That the sides make the same calls in each case, as where the target makes one for both arms of a branch."""
    ours, theirs = (
        [(node, left) for node, guard in each if (left := facts.simplified(guard)) is not FALSE]
        for each in (ours, theirs)
    )
    if facts.is_contradictory or all(map(facts.holds, _same_errno(ours, theirs))):
        return True
    parts = [_first_part(guard) for _, guard in ours + theirs if guard is not TRUE]
    return bool(parts and depth) and all(
        _same_calls(facts.under(each), ours, theirs, depth - 1) for each in (parts[0], ~parts[0])
    )


def _are_related(a: Expression, b: Expression) -> bool:
    """Whether two comparisons differ only in their predicates and constants."""
    return all(each.name == CONSTANT for each in {*a.args} ^ {*b.args})


def _same_errno(*sides: Calls) -> Iterator[Term]:
    """That the sides make the same calls. Two may change their order only if at most one of them is made."""
    if sides[0] == sides[1]:
        return
    ours, theirs = ([((node.operator, node.args), guard) for node, guard in each] for each in sides)
    if [call for call, _ in ours] == [call for call, _ in theirs]:
        yield from (~(a ^ b) for (_, a), (_, b) in zip(ours, theirs, strict=True))
        return
    for call in dict.fromkeys(call for call, _ in ours + theirs):
        yield ~(any_(guard for e, guard in ours if e == call) ^ any_(guard for e, guard in theirs if e == call))
    for one, other in ((ours, theirs), (theirs, ours)):
        reversed_pairs = {(b, a) for (a, _), (b, _) in combinations(other, 2) if a != b}
        yield from (~(x & y) for (a, x), (b, y) in combinations(one, 2) if (a, b) in reversed_pairs)


class Matcher:
    def __init__(self, lemmas: Lemmas, are_alike: Callable[[Expression, Expression], bool]) -> None:
        """`are_alike` guesses whether two floats are the same number."""
        self.lemmas, self.reals, self._are_alike = lemmas, Reals(), are_alike
        self._orders = Orders(lemmas.classes)

    def prove_pairs(self, state: State, calls: Sequence[Expression] = ()) -> None:
        """Those that are waiting. `calls` are the source's that may set `errno`, and that the target lacks."""
        pending, state.pairs, left = state.pairs, [], list[Pair]()
        for pair in pending:
            source, target = pair.source, pair.target
            if not isinstance(source, Expression):
                self._prove_integers(state, pair)
            elif (source := state.proved.get(source, source)) is not target and source.name != POISON:
                if self._is_in_any_order(state, pair := pair._replace(source=source)):
                    continue
                is_small = not pair.starts and len(_own_nodes(state, source)) <= _SMALL
                if pair.starts and (parts := self._regrouped(state, pair)) is not None:
                    pending += parts
                elif is_small or pair.starts or not self._is_regrouped(state, pair):
                    left.append(pair)
        for pair in left:
            self._prove_parts(state, pair)
        for group, named in self._groups(state, left, calls):
            if not self._prove_together(state, group, named):
                parts = self._regrouped(state, group[0]) if len(group) == 1 and not named else None
                if parts is None:
                    raise UnprovedError(
                        "the sides may compute different floats", next((e.claim for e in group if e.claim), None)
                    )
                state.pairs += parts
        if state.pairs:
            self.prove_pairs(state)

    def _is_regrouped(self, state: State, pair: Pair) -> bool:
        """With all its terms proved. Otherwise nothing has changed, and a lemma may still do."""
        saved = dict(state.proved), dict(state.spent), dict(self.lemmas.provisos), state.pairs
        with suppress(UnprovedError):
            if (parts := self._regrouped(state, pair)) is not None:
                state.pairs = parts
                self.prove_pairs(state)
                state.pairs = saved[-1]
                return True
        state.proved, state.spent, self.lemmas.provisos, state.pairs = saved
        return False

    def _prove_parts(self, state: State, pair: Pair) -> None:
        """A long chain is proved link by link, as far as the target has the same numbers on the way."""
        assert isinstance(pair.source, Expression) and isinstance(pair.target, Expression)
        nodes = _own_nodes(state, pair.source)
        if pair.guard is TRUE and _SMALL // 2 < len(nodes) < _LARGE:
            theirs = list(islice(reachable([pair.target], lambda node: node.args), 1, 2 * _LARGE))
            for ours in sorted((each for each in nodes[1:] if not each.integer), key=lambda each: each.serial):
                # Of several that are the same number, the first that may be made from the same operands.
                made = max((state.proved[each].serial for each in ours.args if each in state.proved), default=0)
                alike = (each for each in theirs if each.args and self._are_alike(ours, each))
                other = min(alike, key=lambda each: (each.serial <= made, each.serial), default=None)
                if other and not self._prove_together(state, [Pair(ours, other)]):
                    return

    def _is_in_any_order(self, state: State, pair: Pair) -> bool:
        """Whether it needs no lemma, as a counter that is multiplied out or an extremum that no order changes."""
        source, target = pair.source, pair.target
        assert isinstance(source, Expression) and isinstance(target, Expression)
        is_carried = pair.is_carried
        is_free = self.reals.counters and (is_carried or (source.is_own and source not in state.spent))
        if (
            is_free
            and self._may_choose(state, [pair], _own_nodes(state, source))
            and self.reals.may_replace(source, target, state.facts, is_carried)
        ):
            self.lemmas.provisos[MULTIPLIED] = None
            state.proved.update({} if is_carried else {source: target})
            return True
        if is_equal := self.lemmas.is_reordered(state, pair):
            state.proved.update({source: target} if source.is_own and pair.guard is TRUE else {})
        return is_equal

    def counters_like(self, state: State, source: Expression) -> Iterator[Expression]:
        """The target's values that may stand for a later value of a counter of the source."""
        if (
            source not in state.spent
            and self.reals.is_step(source)
            and self._may_choose(state, [], _own_nodes(state, source))
        ):
            made = (each for runs in state.made.values() for each in runs if each.name in ("fadd", "fsub"))
            for each in (*state.counters, *made):
                if each is not source and self.reals.may_replace(source, each, state.path_facts):
                    self.lemmas.provisos[MULTIPLIED] = None
                    yield each

    def match_operands(self, state: State, operator: Operator, args: tuple[Expression, ...]) -> None:
        """So that a library call is one of the target's, and a long chain keeps following it after a small change."""
        args, is_test = tuple(chosen(state.facts, state.proved.get(e, e)) for e in args), operator.name == "fcmp"
        is_urgent = is_test or operator.name[0] == "@" or any(e.name[0] == "@" or e.name == "select" for e in args)
        if not is_urgent and sum(len(_own_nodes(state, each)) for each in args) < _FEW:
            return
        orders = [args, (args[1], args[0], *args[2:])] if is_test or operator.name in COMMUTATIVE else [args]
        nodes = (runs[0] for runs in state.made.values())
        made = [each.args for each in nodes if each.operator == operator or (is_test and each.name == "fcmp")]
        effects = state.target.effects  # another arm may make a call that looks the same
        made = [call.args for _, call, guard in effects if guard is state.guard and call.operator == operator] or made
        rows = ([(a, chosen(state.facts, b)) for a, b in zip(e, each, strict=True)] for each in made for e in orders)
        for row in islice(
            (e for e in rows if all(a is b or (is_unmatched(state, a) and self._are_alike(a, b)) for a, b in e)), 2
        ):
            for ours, theirs in row:
                if is_unmatched(state, ours) and not ours.integer and ours is not theirs:
                    self.try_pair(state, Pair(ours, theirs))

    def try_pair(self, state: State, pair: Pair) -> None:
        """If it can be proved, the source's value is the target's from here on."""
        trial, provisos = state.copy(), dict(self.lemmas.provisos)
        trial.pairs, trial.facts = [Pair(pair.source, pair.target)], state.path_facts.copy()
        try:
            self.prove_pairs(trial)
            state.proved, state.spent = trial.proved, trial.spent
        except UnprovedError:
            self.lemmas.provisos = provisos

    def _regrouped(self, state: State, pair: Pair) -> list[Pair] | None:
        assert isinstance(pair.source, Expression) and isinstance(pair.target, Expression)
        if not self._may_choose(state, [pair], _own_nodes(state, pair.source)):
            return None
        if (parts := reorder(state, pair, self.lemmas.flushes)) is not None:
            return parts
        # One value of the source is regrouped in one way.
        earlier = state.spent.get(pair.source, ())
        if (
            any(each.target is not pair.target for each in earlier)
            or (parts := regroup(pair, state.facts, self.lemmas.flushes)) is None
        ):
            return None
        self.lemmas.provisos[REGROUPS] = None
        if pair.source.is_own:
            state.spent[pair.source] = (*earlier, pair)
            state.proved.update({pair.source: pair.target} if pair.guard is TRUE and not pair.starts else {})
        return parts

    def _prove_integers(self, state: State, pair: Pair) -> None:
        source, target = pair.source, pair.target
        if source is target:
            return
        if isinstance(target, Address):
            target = Address(target.root, target.offset, target.poison, None)
        is_same = has_value(source, target)
        if isinstance(source, Address) and isinstance(target, Address) and NULL in (source.root.name, target.root.name):
            arithmetic = Arithmetic(state.facts)  # a pointer that is found to be null may be replaced by that
            both = source, target
            is_same |= all_(
                arithmetic.compare("eq", address_of(each), constant(each.root.width, 0)).holds for each in both
            )
        claim = is_same & (source.poison | ~target.poison)
        if claim is not TRUE and not state.facts.under(pair.guard).holds(claim):
            raise UnprovedError("the sides may compute different integers", pair.claim)

    def _groups(
        self, state: State, pairs: list[Pair], calls: Sequence[Expression]
    ) -> Iterator[tuple[list[Pair], list[Expression]]]:
        """An operation of the source makes its choices once, so all that depends on it is proved together."""
        groups: list[tuple[set[Expression], list[Pair], list[Expression]]] = []
        items = [*((each.source, [each]) for each in dict.fromkeys(pairs)), *((each, list[Pair]()) for each in calls)]
        for root, own in items:
            assert isinstance(root, Expression)
            nodes, named = set(_own_nodes(state, root)), [root] * (not own)
            for other in [each for each in groups if not nodes.isdisjoint(each[0])]:
                groups.remove(other)
                nodes, own, named = nodes | other[0], other[1] + own, other[2] + named
            groups.append((nodes, own, named))
        return ((own, named) for _, own, named in groups)

    def _prove_together(self, state: State, pairs: list[Pair], calls: Sequence[Expression] = ()) -> bool:
        roots = [*(each.source for each in pairs if isinstance(each.source, Expression)), *calls]
        nodes = {node: None for each in roots for node in _own_nodes(state, each)}
        earlier = list(dict.fromkeys(each for node in nodes for each in state.spent.get(node, ())))
        # A call that the target lacks must leave `errno` alone, whichever lemma makes its choices.
        group = (node for node, pairs in state.spent.items() if pairs and pairs[0] in earlier) if earlier else ()
        calls = list(dict.fromkeys([*calls, *filter(sets_errno, (*nodes, *group))]))
        guards = {each.guard for each in earlier + pairs}
        guard = guards.pop() if len(guards) == 1 and not calls else TRUE
        reopened = {each.source for each in earlier}
        proved = {a: b for a, b in state.proved.items() if a not in reopened} if earlier else state.proved
        outputs = [(a, b) for a, b, *_ in earlier + pairs if isinstance(a, Expression) and isinstance(b, Expression)]

        comparisons = [each for runs in state.made.values() for each in runs if each.name == "fcmp"]
        room = _MOST_CASES

        def whole(facts: Facts) -> bool:
            return self.lemmas.holds(facts, proved, state.same, outputs, calls, comparisons)

        def open_tests(facts: Facts) -> list[list[Term]]:
            """The source's choices may follow these, since none of those has gone into them."""
            sides = self.lemmas.open_tests(facts, proved, state.same, outputs)
            return [[e for e in each if unknowns_of(e).isdisjoint(state.own_integers)] for each in sides]

        def by_cases(facts: Facts) -> bool:
            nonlocal room
            if facts.is_contradictory:
                return True
            if (test := next(chain(*open_tests(facts)), None)) is None:
                return whole(facts) or facts.holds(FALSE)
            room, part = room - 1, _first_part(test)
            return room >= 0 and all(by_cases(facts.under(each)) for each in (part, ~part))

        choosing = [*nodes, *(node for node, group in state.spent.items() if group and group[0] in earlier)]
        if any(a.type != b.type for a, b in outputs) or not self._may_choose(state, earlier + pairs, choosing):
            return False
        facts = state.path_facts if guard is TRUE else state.facts.under(guard)
        # Where both sides choose, LLVM has most likely moved operations into the arms or out of them.
        tests = open_tests(facts)
        ways = (by_cases, whole) if all(tests) else (whole, by_cases) if any(tests) else (whole,)
        if not any(each(facts) for each in ways):
            return False
        everything = tuple(earlier + pairs)
        state.spent.update(dict.fromkeys(choosing, everything))
        state.proved.update((a, b) for a, b in outputs if (a.is_own or is_unmatched(state, a)) and guard is TRUE)
        return True

    def _without_errno(self, state: State, call: Expression) -> Expression | None:
        """The target's intrinsic for a call of the library, where the tests that have led here rule out an error."""
        if any(each.is_own for each in call.args):
            return None
        made = [each for runs in state.made.values() for each in runs]
        comparisons, facts = [each for each in made if each.name == "fcmp"], state.facts
        pure = (e for e in made if e.type == call.type and not sets_errno(e) and e.name.lstrip("@") in call.name)
        for other in [each for each in pure if each.args and self._are_alike(call, each)][-_FEW:]:
            if self.lemmas.holds(facts, state.proved, state.same, [(call, other)], [call], comparisons):
                return other
        return None

    def find_equal(self, state: State, made: Expression) -> Integer | Bit | Expression | None:
        """The target's integer for one that the source has just made from floats, or its float for such a call."""
        if not made.integer:
            return self._without_errno(state, made)
        alike = (e for runs in state.made.values() for e in runs if e.type == made.type and e.leaves == made.leaves)
        alike = (each for each in alike if each.name == made.name)
        if made.name in TESTS and not (self.lemmas.flushes or self.lemmas.may_be_undef):
            self._orders.relate(state, made)
            alike = (each for each in alike if made.flags or not _are_related(made, each))
        for other in sorted(alike, key=lambda e: any(self._are_alike(made.args[0], one) for one in e.args))[-2:]:
            # What is compared is often used again, so it is best proved by itself.
            own = (Pair(a, b) for a in made.args for b in other.args if a.is_own and a.leaves == b.leaves)
            for each in own if len({each.leaves for each in other.args}) > 1 and state.guard is TRUE else ():
                self._prove_together(state, [each])
            if self._prove_together(state, [Pair(made, other, state.guard)]):
                return other.integer
            if made.name == "fcmp" and isinstance(other.integer, Bit):
                opposite = PREDICATES[PREDICATES.index(made.operator.detail) ^ 15]
                negation = Expression(Operator(made.name, I1, opposite), made.args, made.flags)
                negation.is_own = True
                if self._prove_together(state, [Pair(negation, other, state.guard)]):
                    return Bit(~other.integer.holds, other.integer.poison)
        return None

    def _may_choose(self, state: State, pairs: Sequence[Pair], nodes: Iterable[Expression]) -> bool:
        """Whether the choices of these are still free. They are not if what was made of them has led here."""
        steering = state.steering.union(unknowns_of(state.guard), *(unknowns_of(each.guard) for each in pairs))
        made = (*(state.own_integers[each] for each in steering & state.own_integers.keys()), *state.read_back)
        return {node for each in made for node in _own_nodes(state, each)}.isdisjoint(nodes)

    def unmatched_calls(self, state: State) -> list[Expression]:
        """Compare the operations that have effects. Gives the source's calls that must then not set `errno`."""
        ours, theirs = state.source.effects, state.target.effects
        state.source.effects, state.target.effects = [], []
        guards: tuple[dict[Expression, Term], dict[Expression, Term]] = {}, {}
        for side, effects in zip(guards, (ours, theirs), strict=True):
            for _, node, guard in (each for each in effects if each[0] == STRICT):
                side[node] = side.get(node, FALSE) | guard
        claims = [~(guards[0].get(each, FALSE) ^ guards[1].get(each, FALSE)) for each in guards[0] | guards[1]]
        before, after = (
            [each[1:] for each in effects if each[0] == ERRNO and sets_errno(each[1])] for effects in (ours, theirs)
        )
        if not _same_calls(state.facts, [each for each in before if not each[0].is_own], after):
            raise UnprovedError("the sides may call the library differently")
        if not all(map(state.facts.holds, claims)):
            raise UnprovedError("the sides may raise different exceptions")
        return [node for node, _ in before if node.is_own]
