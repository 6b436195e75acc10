"""Guessing the source's choices, as terms over the inputs and the target's choices.

No guess is trusted: any guess is sound, and a bad one only costs another round of the search.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from llfp.ieee.rounding import NEAREST
from llfp.semantics.state.choices import ANY_VALUE, NAN_OPERAND, NAN_QUIET
from llfp.terms import floats
from llfp.terms.bits import add, concat, conjuncts, eq, extract, ite, join, sub, top_bit, zero_flip_of
from llfp.terms.rewriting import resolve_symbols, substitute
from llfp.terms.term import CHOICE, SOURCE_CHOICE, TARGET_CHOICE, UNDEF, Term, constant, variables, walk


class Wish(NamedTuple):
    """A term of the source, and the term of the target that it should equal."""

    term: Term
    wanted: Term
    nan: tuple[Term, Term] | None = None
    """For a float, the sign and fraction that are wanted if it is NaN."""


Contexts = Mapping[Term, tuple[Term, ...]]


def _frozen(term: Term) -> tuple[Term, Term] | None:
    """The choice and the value, if the term is that of a `freeze`."""
    for arm, value in (term.args[1:], term.args[:0:-1]) if term.op == "ite" else ():
        choice = arm.args[0] if arm.op == "from_bits" else arm
        if choice.op == "var" and choice.data.role == ANY_VALUE and not choice.depends & UNDEF:
            return choice, value
    return None


def _frozen_values(terms: Sequence[Term]) -> dict[Term, Term]:
    """For each `freeze` that the target may have moved up: its operand, computed from what the target has frozen."""
    freezes = {term: found for term in terms if (found := _frozen(term))}
    theirs = {value: term for term, (choice, value) in freezes.items() if choice.depends & TARGET_CHOICE}
    guesses = {}
    for choice, value in freezes.values() if theirs else ():
        if choice.depends & SOURCE_CHOICE and not value.depends & SOURCE_CHOICE and value not in theirs:
            moved = substitute(value, theirs)
            bits = floats.to_bits(moved) if moved.classes else moved
            guesses.update({choice: bits} if moved is not value and bits.sort == choice.sort else {})
    return guesses


def _bits_with_nan(number: Term, nan: tuple[Term, Term] | None) -> Term:
    f = number.sort
    if nan is None:
        return floats.to_bits(number)
    padded = concat(nan[1], constant(f.fraction_bits, 0))
    fraction = extract(padded, padded.sort - f.fraction_bits, f.fraction_bits)
    nan_bits = concat(nan[0], concat(constant(f.exponent_bits, -1), fraction))
    return ite(floats.is_nan(number), nan_bits, floats.to_bits(number))


def _opposite_signs(a: Term, b: Term) -> Term:
    """Of two zeros. For one number with two flips it is said by those, so that the two become one term."""
    (flips_a, x), (flips_b, y) = zero_flip_of(a), zero_flip_of(b)
    return flips_a ^ flips_b if x is y else floats.is_negative(a) ^ floats.is_negative(b)


class Counterparts:
    """Pairs each choice of the source with one that the target makes in the same situation."""

    def __init__(self, contexts: Contexts, roots: Iterable[Term]) -> None:
        self._contexts = contexts
        self._blind: dict[Term, int] = {}
        terms = walk(roots, CHOICE)
        live = {term for term in terms if term.op == "var"}
        waiting: dict[int, list[Term]] = defaultdict(list)
        for choice in contexts:
            self.blind(choice)
        for choice in reversed([each for each in contexts if each in live and each.depends & TARGET_CHOICE]):
            waiting[self._blind[choice]].append(choice)
        self.of: dict[Term, Term] = {}
        for choice in (each for each in contexts if each in live and each.depends & SOURCE_CHOICE):
            if candidates := waiting[self._blind[choice]]:
                self.of[choice] = candidates.pop() if len(candidates) > 1 else candidates[0]

        self.frozen = _frozen_values(terms)

    def guess(self, choice: Term) -> Term:
        """What a choice of the source is taken to be when no wish decides it."""
        return self.frozen.get(choice, self.of.get(choice, default_for(choice)))

    def blind(self, root: Term) -> int:
        """A hash that does not tell a choice from its counterpart, nor a value from itself flipped or frozen."""
        known, pending = self._blind, [] if root in self._blind else [root]
        while pending:
            term = pending[-1]
            same = term.args[1] if term.op == "flip_zero" else (found := _frozen(term)) and found[1]
            parts = self._contexts.get(term, ()) if term.op == "var" else term.args if same is None else (same,)
            if not term.depends & CHOICE:
                known[term] = id(term)
            elif term not in known:
                if missing := [each for each in parts if each not in known]:
                    pending += missing
                    continue
                hashes = [known[each] for each in parts]
                label = term.data.role if term.op == "var" else term.data
                known[term] = hash((term.op, term.sort, label, *hashes)) if same is None else hashes[0]
            pending.pop()
        return known[root]


def default_for(choice: Term) -> Term:
    """Most folds of `undef` take it for NaN; any other choice does the plain thing when it is 0."""
    f = choice.data.format
    return constant(choice.sort, f.encoded(f.nan, choice.sort) if f and choice.depends & UNDEF else 0)


class Instantiation:
    """One assignment of the source's choices, made as wishes ask and by counterpart where they do not."""

    def __init__(
        self,
        counterparts: Counterparts,
        pinned: Mapping[Term, Term],
        wishes: Sequence[Wish],
        copies: bool = True,
        pairs_undef: bool = True,
    ) -> None:
        """With `copies`, a term that is just like the wanted one takes its choices. With `pairs_undef`, an undef that
        no wish decides takes its counterpart, and not its default."""
        self._copies, self._pairs_undef = copies, pairs_undef
        self._counterparts = counterparts
        self._resolved: dict[Term, Term] = dict(pinned)
        self._wished: set[Term] = set()
        self._pieces: dict[Term, dict[int, Term]] = defaultdict(dict)
        """What is wanted of parts of a wide choice, by their lowest bits."""
        self._mirrored: set[Term] = set()
        self._nan: tuple[Term, Term] | None = None
        self.grant(wishes)

    def replace(self, term: Term, equal: Term) -> None:
        """From now on resolve a term to another, which has been proved equal to it wherever it is used."""
        if term.depends & SOURCE_CHOICE:
            self._resolved[term] = equal

    def copy_if_alike(self, term: Term, wanted: Term) -> bool:
        """If the term differs from the wanted one only in its open choices, copy those."""
        copies: dict[Term, Term] = {}
        pending = [(term, wanted)]
        while pending:
            a, b = pending.pop()
            if not self._is_open(a):
                if self.resolve(a) is not b:
                    return False
            elif (a.op, a.sort, len(a.args)) != (b.op, b.sort, len(b.args)) or len(copies) > 64:
                return False
            elif a.op == "var":
                copies[a] = b
            elif a.op == "class":
                self.resolve(a)
                pending.append((a, b))
            else:
                copies.setdefault(a, a)
                pending += zip(a.args, b.args, strict=True)
        self._resolved.update((a, b) for a, b in copies.items() if a.op == "var")
        return True

    def grant(self, wishes: Sequence[Wish]) -> None:
        for term, wanted, self._nan in wishes:
            try:
                self._wish(term, wanted, 0 if term.classes else term.sort)
            except RecursionError:
                continue  # the choices that this wish did not reach take their counterparts

    def resolve(self, root: Term) -> Term:
        """The term without source choices."""
        return resolve_symbols(root, self._resolved, SOURCE_CHOICE, self._guess)

    def _guess(self, choice: Term) -> Term:
        is_paired = self._pairs_undef or not choice.depends & UNDEF
        value = self._counterparts.guess(choice) if is_paired else default_for(choice)
        for low, piece in self._pieces.get(choice, {}).items():
            high = low + piece.sort
            below = [extract(value, 0, low)] if low else []
            value = join([*below, piece, *([extract(value, high, value.sort - high)] if high < value.sort else [])])
        return value

    def _is_open(self, term: Term) -> bool:
        return bool(term.depends & SOURCE_CHOICE) and term not in self._resolved

    def _mirror(self, term: Term, wanted: Term) -> None:
        """Copy the target's choices into a term that is otherwise the same."""
        blind, pending, seen = self._counterparts.blind, [(term, wanted)], self._mirrored
        while pending:
            a, b = pending.pop()
            if self._is_open(a) and a not in seen and (a.op, a.sort) == (b.op, b.sort) and blind(a) == blind(b):
                seen.add(a)
                if a.op == "var":
                    self._resolved[a] = b
                pending += zip(a.args, b.args, strict=False)

    def _wish(self, term: Term, wanted: Term, significant: int) -> None:
        """Choose so that the term comes as near as it can to what is wanted, in its top `significant` bits."""
        if not self._is_open(term) or term in self._wished:
            return
        self._wished.add(term)
        op, args, blind = term.op, term.args, self._counterparts.blind
        if op == "var":
            self._resolved[term] = wanted
        elif self._copies and term.shape == wanted.shape and blind(term) == blind(wanted):
            self._mirror(term, wanted)
        elif op == "ite":
            self._wish(args[1], wanted, significant)
            self._wish(args[2], wanted, significant)
            self._steer(term, wanted, significant)
        elif op == "flip_zero":
            self._wish(args[1], wanted, significant)
            self._wish(args[0], _opposite_signs(self.resolve(args[1]), wanted), 1)
        elif op == "xor":
            last, other = sorted(args, key=self._latest_open, reverse=True)
            self._wish(last, wanted ^ self.resolve(other), significant)
        elif op == "concat":
            high, low = args
            self._wish(high, extract(wanted, low.sort, high.sort), min(high.sort, significant))
            self._wish(low, extract(wanted, 0, low.sort), low.sort)
        elif op == "extract" and term.data + term.sort == args[0].sort and args[0].op != "var":
            self._wish(args[0], concat(wanted, constant(term.data, 0)), significant)
        elif op == "extract" and args[0].op == "var":
            self._pieces[args[0]].setdefault(term.data, wanted)
        elif op in ("add", "sub") and self._is_open(args[1]):
            other = self.resolve(args[0])
            self._wish(args[1], sub(wanted, other) if op == "add" else sub(other, wanted), term.sort)
        elif op in ("add", "sub"):
            self._wish(args[0], (sub if op == "add" else add)(wanted, self.resolve(args[1])), term.sort)
        elif op in ("and", "or"):
            for arg in args:
                self._wish(arg, wanted, significant)
        elif op == "from_bits":
            self._wish(args[0], _bits_with_nan(wanted, self._nan), args[0].sort)
        elif op == "fneg":
            nan, self._nan = self._nan, self._nan and (~self._nan[0], self._nan[1])
            self._wish(args[0], floats.neg(wanted), significant)
            self._nan = nan
        elif op in ("fadd", "fmul", "fdiv") and all(each.depends & UNDEF for each in args[1:]):
            self._wish(args[1], wanted, significant)
            neutral = floats.neg(floats.number(term.sort, 0)) if op == "fadd" else floats.number(term.sort, 1)
            self._wish(args[2], neutral, 0)
        elif op in _INVERSES:
            inverse = _INVERSES[op](wanted, args[-1])
            self._wish(args[-1], inverse, 0 if inverse.classes else inverse.sort)

    def _latest_open(self, term: Term) -> int:
        """How late the last open choice in a Boolean was made. The latest is the one that can undo the others."""
        return max((each.order[1] for each in variables([term], SOURCE_CHOICE) if self._is_open(each)), default=-1)

    def _steer(self, term: Term, wanted: Term, significant: int) -> None:
        """Let a choice that guards an `ite` take the first arm where that is what is wanted."""
        condition = term.args[0]
        for choice in condition.args if condition.op == "or" else conjuncts(condition):
            if choice.op == "var" and self._is_open(choice):
                arm = self.resolve(term.args[1])
                if choice.data.role == NAN_QUIET:
                    self._resolved[choice] = top_bit(wanted)
                elif choice.data.role == NAN_OPERAND and significant > 1:
                    # A signalling operand will do for a quiet result, but not the reverse.
                    payloads = (extract(each, each.sort - significant, significant - 1) for each in (arm, wanted))
                    self._resolved[choice] = eq(*payloads) & (top_bit(wanted) | ~top_bit(arm))
                else:
                    self._resolved[choice] = eq(arm, wanted)
                return


_INVERSES: dict[str, Callable[[Term, Term], Term]] = {
    "not": lambda wanted, _: ~wanted,
    "fabs": lambda wanted, _: wanted,
    "to_bits": lambda wanted, arg: floats.from_bits(arg.sort, wanted),
    "convert": lambda wanted, arg: floats.convert(floats.mode(NEAREST), wanted, arg.sort),
}
