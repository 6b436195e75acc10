"""Making expressions. The source follows the target: where it repeats an operation, it gets the target's result."""

from collections.abc import Callable, Hashable, Iterable

from llfp.ieee.arithmetic import add, divide, equal, from_integer, less, multiply, negate
from llfp.ieee.rounding import NEAREST
from llfp.ir.types import I1, FloatType, IntType, Type
from llfp.kernel.simulation.arithmetic import NO_FLAGS, Flags, constant
from llfp.kernel.simulation.lanes import (
    CONSTANT,
    LEAF,
    POISON,
    Bit,
    Expression,
    Integer,
    Operator,
    Root,
    any_integer,
    leaf,
    unknowns_in,
)
from llfp.kernel.simulation.respelling import COMMUTATIVE, bits_of, is_finite, respelled
from llfp.kernel.simulation.state import State
from llfp.solver.polynomials import ZERO, Polynomial, flag, is_zero, unknown, unknowns_of, without_multiples
from llfp.terms.bits import any_, boolean
from llfp.terms.operations import signed
from llfp.terms.term import FALSE, TRUE, Term

_GIVE_ONE_RESULT = {"fcmp", "fptosi", "fptoui", "sitofp", "uitofp", "bitcast", "is.fpclass"}
MOVE_BITS = {"select", "phi", "fneg", "fabs", "copysign"}
_FOLDED: dict[str, Callable[..., int]] = {
    "fneg": negate,
    "fabs": lambda f, x: x & ~f.sign_bit,
    "fadd": lambda f, x, y: add(f, NEAREST, x, y),
    "fsub": lambda f, x, y: add(f, NEAREST, x, negate(f, y)),
    "fmul": lambda f, x, y: multiply(f, NEAREST, x, y),
    "fdiv": lambda f, x, y: divide(f, NEAREST, x, y),
}
_ONLY_LOOK = {"fcmp", "fabs", "fneg", "phi"}
_ROUNDING = {"fadd", "fsub", "fmul", "fdiv", "fmuladd"}
_SWAPPED = {"nofpclass 0 ": "nofpclass 1 ", "nofpclass 1 ": "nofpclass 0 "}
_MOST_TRIED, _PLACE_END = 2, len("nofpclass 0 ")
EXCLUSIONS = frozenset({"nnan", "ninf"})
PREDICATES = "false oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une true".split()  # noqa: SIM905
"""By a mask of what makes each true: equal, greater, less and unordered."""
EQUAL, GREATER, LESS, UNORDERED = 1, 2, 4, 8


def _is_determined(operator: Operator, args: tuple[Expression, ...], flags: Flags) -> bool:
    """Whether all its executions give one result."""
    is_of_integers = isinstance(operator.type, IntType) and all(each.integer for each in args)
    return operator.name in _GIVE_ONE_RESULT or is_of_integers or (operator.name in MOVE_BITS and "nsz" not in flags)


def _relation(a: Expression, b: Expression) -> int | None:
    """That of two constants which no flag and no denormal mode touches."""
    x, y = bits_of(a), bits_of(b)
    if x is None or y is None or not (is_finite(a) and is_finite(b)):
        return None
    assert isinstance(a.type, FloatType)
    f = a.type.format
    if any(0 < each & ~f.sign_bit < f.least_normal for each in (x, y)):
        return None
    return EQUAL if equal(f, x, y) else LESS if less(f, x, y) else GREATER


def _as_used(state: State, run: Expression, operator: Operator, args: tuple[Expression, ...]) -> Expression:
    """A run may have gone through a spare lane since. If the target uses it as it was too, the source follows that."""
    first = next((e for e in run.args if (e.operator, e.args, e.flags) == (operator, args, run.flags)), None)
    users = (each for runs in state.made.values() for each in runs if each is not run)
    return first if first and any(first in each.args for each in users) else run


class Operations:
    def __init__(
        self,
        find_equal: Callable[[State, Expression], Integer | Bit | Expression | None],
        counters_like: Callable[[State, Expression], Iterable[Expression]],
        match_operands: Callable[[State, Operator, tuple[Expression, ...]], None],
    ) -> None:
        """These find the target's values for an integer that the source makes of its own floats, for a counter, and
        for the operands of an operation that the target has too."""
        self._find_equal, self._counters_like, self._match_operands = find_equal, counters_like, match_operands
        self.flushes = True
        """Whether denormals may be flushed."""
        self._interned: dict[Hashable, Expression] = {}
        self._arms: dict[Expression, Term] = {}
        """Where the target last ran each. It only guides which of several runs the source follows."""
        self._tests: dict[Term, Expression] = {}
        self._broken: dict[tuple[Expression, str], Term] = {}
        self._unknowns: dict[Hashable, Polynomial] = {}
        self.chains: dict[tuple[str, int, Polynomial], frozenset[Polynomial]] = {}
        """For the result of an `and`, `or` or `xor` of some width, all its operands."""
        self.casts: dict[Hashable, Root] = {}

    def unknown_of(self, key: Hashable, low: int, high: int, is_data: bool = True) -> Polynomial:
        if key not in self._unknowns:
            self._unknowns[key] = unknown(low, high, is_data)
        return self._unknowns[key]

    def constant(self, type_: Type, bits: int | None) -> Expression:
        """Poison for None."""
        operator = Operator(POISON, type_) if bits is None else Operator(CONSTANT, type_, str(bits))
        return self._interned.setdefault(operator, Expression(operator))

    def _new(self, operator: Operator, args: tuple[Expression, ...], flags: Flags, is_data: bool) -> Expression:
        made = Expression(operator, args, flags)
        made.is_determined = _is_determined(operator, args, flags)
        if operator.name in _ONLY_LOOK and not flags.isdisjoint(EXCLUSIONS) and not any(" " in e for e in flags):
            broken = (self._breaks(each, name) for each in args for name in sorted(flags & EXCLUSIONS))
            made.poison = any_([*broken, *(each.poison for each in args)])
        if isinstance(operator.type, IntType):
            made.integer = any_integer(operator.type.width, made.poison, is_data)
            if isinstance(made.integer, Bit):
                self._tests[made.integer.holds] = made
        return made

    def _breaks(self, value: Expression, name: str) -> Term:
        """Whether it is what `nnan` or `ninf` rules out. So one comparison shows that the next is not poison."""
        while not (is_kept := is_tame(value, frozenset([name]))) and value.name in ("fabs", "fneg", "phi"):
            value = value.args[0]
        return FALSE if is_kept else self._broken.setdefault((value, name), flag())

    def _shared(
        self, key: Hashable, operator: Operator, args: tuple[Expression, ...], flags: Flags, is_data: bool
    ) -> Expression:
        if (found := self._interned.get(key)) is None:
            found = self._interned[key] = self._new(operator, args, flags, is_data)
        return found

    def make(
        self, state: State, is_source: bool, operator: Operator, args: tuple[Expression, ...], flags: Flags = NO_FLAGS
    ) -> Expression:
        is_fixed = operator.name[0] == "@" or (isinstance(operator.type, FloatType) and "reassoc" not in flags)
        if is_source and is_fixed and not state.looks_ahead and any(is_unmatched(state, each) for each in args):
            self._match_operands(state, operator, args)
        if is_source and state.proved:
            args = tuple(state.proved.get(each, each) for each in args)
        is_step = operator.name in ("fadd", "fsub") and "reassoc" in flags  # which is rewritten as a whole
        if is_source and state.counters and not (state.looks_ahead or is_step):
            args = self._with_counters(state, operator, args)
        if operator.name in COMMUTATIVE and args[0].serial > args[1].serial:
            args = args[1], args[0], *args[2:]
            flags = frozenset(_SWAPPED.get(each[:_PLACE_END], each[:_PLACE_END]) + each[_PLACE_END:] for each in flags)
        if args and args[0].name == CONSTANT and (folded := self._folded(operator, args, flags)):
            return folded
        is_strict = operator.name.startswith(("@", "experimental."))
        key = operator, args, state.epoch if is_strict else None  # a callee may change the rounding mode
        runs, is_determined = state.made.get(key, ()), _is_determined(operator, args, flags)
        # Outside the innermost loops, an integer that is made of a float is often a count.
        is_data = operator.name not in ("fptosi", "fptoui") or bool(state.iteration or state.looks_ahead)
        if not is_source:
            made = self._shared((key, flags, 0 if is_determined else len(runs)), operator, args, flags, is_data)
            state.made[key], self._arms[made] = runs if made in runs else (*runs, made), state.guard
            if operator.name in ("fadd", "fmul") and not (self.flushes or "reassoc" in flags):
                self._past_a_masked_lane(state, made)
            return made
        if runs := tuple(each for each in runs if each.flags <= flags):
            if len(runs) > 1:  # not one of another arm
                here = tuple(e for e in runs if state.facts.simplified(self._arms.get(e, TRUE)) is not FALSE) or runs
                runs, key = here, key if here == runs else (operator, args, here)
            count = state.taken.get(key, 0)
            state.taken[key] = count + 1
            return _as_used(state, runs[min(count, len(runs) - 1)], operator, args)
        if not (self.flushes or state.looks_ahead) and (
            found := respelled(state, operator, args, flags, self.constant)
        ):
            return found
        if is_determined and not any(each.is_own for each in args):
            made = self._shared((key, flags, 0), operator, args, flags, is_data)
        else:
            made = self._new(operator, args, flags, True)
            made.is_own = True
            is_call = sets_errno(made) and not (made.integer or state.looks_ahead)
            if is_call and isinstance(pure := self._find_equal(state, made), Expression):
                return pure
            state.own_integers.update(dict.fromkeys(unknowns_in(made.integer) if made.integer else (), made))
        return made

    def _folded(self, operator: Operator, args: tuple[Expression, ...], flags: Flags) -> Expression | None:
        """The one result of an operation on finite constants. One that has a licence keeps it."""
        if operator.name == "sitofp" and isinstance(operator.type, FloatType) and isinstance(args[0].type, IntType):
            f, value = operator.type.format, signed(bits_of(args[0]) or 0, args[0].type.width)
            is_exact = abs(value) <= 1 << f.precision and not flags
            return self.constant(operator.type, f.to_stored(from_integer(f, NEAREST, value))) if is_exact else None
        if operator.name not in _FOLDED or self.flushes or not all(map(is_finite, args)):
            return None
        assert isinstance(operator.type, FloatType)
        f = operator.type.format
        bits = _FOLDED[operator.name](f, *(bits_of(each) or 0 for each in args))
        made = self.constant(operator.type, f.to_stored(bits))
        is_fixed = flags <= EXCLUSIONS | {"nsz"} and (bits & ~f.sign_bit or "nsz" not in flags)
        return made if is_fixed and is_finite(made) else None

    def _past_a_masked_lane(self, state: State, made: Expression) -> None:
        """Adding -0.0 to a result, or multiplying it by one, changes at most the bits of a NaN, in ways that the result
        might have itself. So the source follows this one instead."""
        assert isinstance(made.type, FloatType)
        f = made.type.format
        neutral = f.sign_bit if made.name == "fadd" else from_integer(f, NEAREST, 1)
        for total, other in (made.args, made.args[::-1]):
            if bits_of(other) == neutral and total.name in _ROUNDING and total.flags == made.flags:
                for key, runs in [each for each in state.made.items() if total in each[1]]:
                    state.made[key] = tuple(made if each is total else each for each in runs)

    def _with_counters(self, state: State, operator: Operator, args: tuple[Expression, ...]) -> tuple[Expression, ...]:
        """The operands as the target has them, if it does this operation on its own value of a counter."""
        done = [{*runs[0].args} for runs in state.made.values() if runs[0].operator == operator]
        for ours in (each for each in args if each.is_own):
            for theirs in self._counters_like(state, ours):
                if {*(replaced := tuple(theirs if each is ours else each for each in args))} in done:
                    state.proved[ours] = theirs  # all its uses see the same
                    return replaced
        return args

    def integer_of(self, state: State, is_source: bool, made: Expression) -> Integer | Bit:
        assert made.integer
        is_new = (
            is_source and not state.looks_ahead and made not in state.made.get((made.operator, made.args, None), ())
        )
        is_plain = made.name in _GIVE_ONE_RESULT
        found = self._find_equal(state, made) if is_new and is_plain else None
        return found if isinstance(found, Integer | Bit) else made.integer

    def compare(self, state: State, is_source: bool, predicate: str, a: Expression, b: Expression, flags: Flags) -> Bit:
        """One expression stands for a comparison, its mirror image and their negations."""
        mask = PREDICATES.index(predicate)
        if (relation := _relation(a, b)) is not None:
            return Bit(boolean(bool(mask & relation)))
        if is_source and not state.looks_ahead and (is_unmatched(state, a) or is_unmatched(state, b)):
            self._match_operands(state, Operator("fcmp", I1), (a, b))
        if is_source:
            a, b = state.proved.get(a, a), state.proved.get(b, b)
        if a.serial > b.serial:
            a, b, mask = b, a, mask & ~(GREATER | LESS) | (mask & GREATER) << 1 | (mask & LESS) >> 1
        is_negated = bool(mask & (EQUAL if "nnan" in flags else UNORDERED))
        mask = (~mask if is_negated else mask) & ~UNORDERED & 15
        made = self.make(state, is_source, Operator("fcmp", I1, PREDICATES[mask]), (a, b), flags)
        result = self.integer_of(state, is_source, made)
        assert isinstance(result, Bit)
        return Bit(~result.holds if is_negated else result.holds, result.poison)

    def comparison(self, holds: Term) -> Bit | None:
        """The one that has this result."""
        return Bit(holds, self._tests[holds].poison) if holds in self._tests else None

    def operand(self, state: State, is_source: bool, value: Integer | Bit, known_as: Polynomial | Term) -> Expression:
        """A leaf for an integer. `known_as` is the same only for the same bits."""
        type_, poison = IntType(getattr(value, "width", 1)), state.facts.simplified(value.poison)
        found = state.operands.get((type_, known_as))
        if is_source:
            state.steering |= known_as.linear.unknowns if isinstance(known_as, Polynomial) else unknowns_of(known_as)
        if isinstance(known_as, Polynomial) and known_as.value is not None and poison is FALSE and not found:
            made = self.constant(type_, known_as.value % (1 << type_.width))
            made.integer = constant(type_.width, known_as.value % (1 << type_.width))
            return made
        if not found and is_source and isinstance(known_as, Polynomial) and not state.looks_ahead:
            found = self._equal_operand(state, type_, known_as, poison)
        # The source may take a value that is less often poison than its own.
        if not (found and (found.poison is poison or (is_source and state.facts.holds(poison | ~found.poison)))):
            found = state.operands[type_, known_as] = leaf(type_, poison)
            found.integer = value
        return found

    def _equal_operand(self, state: State, type_: Type, value: Polynomial, poison: Term) -> Expression | None:
        """One of the latest, that is another polynomial and yet the same number."""
        alike = [(v, e) for (t, v), e in state.operands.items() if t == type_ and isinstance(v, Polynomial)]
        alike.sort(key=lambda each: without_multiples(value - each[0], 1 << 32) is ZERO)  # a counter that may wrap
        tried = (each for each in alike[::-1][:_MOST_TRIED] if each[0].linear is not value.linear)
        return next((made for other, made in tried if state.facts.holds(poison | is_zero(value - other))), None)

    def select(
        self, state: State, is_source: bool, test: Bit, a: Expression, b: Expression, flags: Flags
    ) -> Expression:
        holds = test.holds
        if holds.op == "not":
            holds, a, b = ~holds, b, a
        made = self._tests.get(holds)
        if made and made.is_own and holds not in state.own_integers:
            made = None  # it is from before a merge, which has forgotten what choices were made for it
        is_idle = a is b and (Operator("select", a.type), (made, a, b), None) not in state.made
        if test.poison is FALSE and (holds.value is not None or is_idle):
            return self.flagged(state, is_source, b if holds is FALSE else a, flags)
        # A branch has shown that its condition is not poison, but only where it is reached.
        if not (made and (test.poison is made.poison or (test.poison is FALSE and self._is_defined(state, made)))):
            made = self.operand(state, is_source, Bit(holds, test.poison), holds)
        return self.make(state, is_source, Operator("select", a.type), (made, a, b), flags)

    def _is_defined(self, state: State, test: Expression) -> bool:
        return state.facts.simplified(test.poison) is FALSE or test.poison in state.required

    def flagged(self, state: State, is_source: bool, value: Expression, flags: Flags) -> Expression:
        """The value after a phi with fast-math flags."""
        is_implied = value.name not in (LEAF, CONSTANT) and flags <= value.flags
        if not flags or ("nsz" not in flags and (is_implied or is_finite(value))):
            return value
        # Each `nsz` chooses anew. The source may choose to change nothing.
        operator = Operator("phi", value.type)
        is_waived = is_source and is_implied and (operator, (value,), None) not in state.made
        return value if is_waived else self.make(state, is_source, operator, (value,), flags)


def sets_errno(node: Expression) -> bool:
    return node.name[0] == "@" and not node.operator.detail


def is_unmatched(state: State, value: Expression) -> bool:
    """Whether it is the source's own, or a choice that only the source has made in this form."""
    is_new = value.name == "select" and value not in state.made.get((value.operator, value.args, None), ())
    return (value.is_own or is_new) and value not in state.proved


def is_tame(value: Expression, promised: Flags = EXCLUSIONS) -> bool:
    """Whether it is poison wherever these flags would make it so."""
    if value.name in ("select", "phi") and not value.flags >= promised:
        return all(is_tame(each, promised) for each in value.args[value.name == "select" :])
    return value.is_tame or value.flags >= promised or is_finite(value)
