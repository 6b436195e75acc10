"""Operations of the target that stand for one of the source's, though they are written in another way.

These are so common, and so plain, that they get no lemma.
"""

from collections.abc import Callable, Iterator

from llfp.ieee.arithmetic import as_fraction, divide, multiply, negate
from llfp.ieee.rounding import NEAREST
from llfp.ir.types import FloatType, Type
from llfp.kernel.simulation.arithmetic import Arithmetic, Flags
from llfp.kernel.simulation.lanes import CONSTANT, SIGNED, Bit, Expression, Integer, Operator
from llfp.kernel.simulation.state import State
from llfp.solver.facts import Facts
from llfp.solver.polynomials import Polynomial, is_zero, number, within, without_wrapping
from llfp.terms.bits import any_
from llfp.terms.term import FALSE, TRUE

COMMUTATIVE = {"fadd", "fmul", "fma", "fmuladd", "minnum", "maxnum", "minimum", "maximum", "minimumnum", "maximumnum"}
FLAGS_COVER_OPERANDS = {"fadd", "fsub", "fmul", "fdiv", "fmuladd", "fcmp"}
_MOST_SEARCHED = 1024  # in a nest that is followed to its end, a search for each operation would take too long
_OF_INTEGERS = {"fadd", "fsub", "fmul", "fmuladd"}
_DEEPEST = 4
Args = tuple[Expression, ...]
Constant = Callable[[Type, int], Expression]


def bits_of(value: Expression) -> int | None:
    """Without x87's integer bit."""
    if value.name != CONSTANT:
        return None
    stored = int(value.operator.detail)
    return value.type.format.from_stored(stored) if isinstance(value.type, FloatType) else stored


def is_finite(value: Expression) -> bool:
    """Whether it is a finite constant."""
    bits, type_ = bits_of(value), value.type
    return bits is not None and isinstance(type_, FloatType) and bits & type_.format.infinity != type_.format.infinity


def chosen(facts: Facts, node: Expression, flags: Flags = frozenset()) -> Expression:
    """Past the selects that are decided here, and that have no flags but these."""
    while node.name in ("select", "phi") and node.flags <= flags:
        if node.name == "phi":
            node = node.args[0]
            continue
        test = node.args[0]
        assert isinstance(test.integer, Bit)
        if (holds := facts.simplified(test.integer.holds)).value is None or facts.simplified(test.poison) is not FALSE:
            break
        node = node.args[1 if holds is TRUE else 2]
    return node


def _without_nan(facts: Facts, node: Expression, flags: Flags) -> Expression:
    """An operand of the source. Under `nnan`, an arm that is a NaN makes poison, so the other will do."""
    node = chosen(facts, node, flags)
    if node.name == "select" and "nnan" in flags and node.flags <= flags and isinstance(node.type, FloatType):
        for arm, other in (node.args[1:], node.args[:0:-1]):
            if (bits := bits_of(arm)) is not None and node.type.format.is_nan(bits):
                return _without_nan(facts, other, flags)
    return node


def _with_nan(state: State, found: Expression, args: Args, flags: Flags) -> Expression:
    """The target may still choose a NaN there, now after the operation."""
    selects = (chosen(state.facts, each, flags) for each in args)
    for each in (e for e in selects if found.operator.name in FLAGS_COVER_OPERANDS and e.name == "select"):
        test, *arms = each.args
        if (kept := _without_nan(state.facts, each, flags)) is not each and kept in arms and found.type == each.type:
            key = each.operator, (test, *(found if arm is kept else arm for arm in arms)), None
            return next((one for one in state.made.get(key, ()) if one.flags <= flags), found)
    return found


def orders(operator: Operator, args: Args, flags: Flags) -> list[Args]:
    """An attribute that is about one operand keeps it in its place."""
    may_swap = operator.name in COMMUTATIVE and not any(" " in each for each in flags)
    return [args, (args[1], args[0], *args[2:])] if may_swap else [args]


def respelled(state: State, operator: Operator, args: Args, flags: Flags, constant: Constant) -> Expression | None:
    """It holds where the state's facts do. Denormals must not be flushed."""
    is_strict = operator.name.startswith(("@", "experimental."))
    passed = flags if operator.name in FLAGS_COVER_OPERANDS else frozenset()
    plain = tuple(_without_nan(state.facts, each, passed) for each in args)
    forms = dict(other_forms(operator, plain, constant)) | {operator: plain}
    for runs in reversed(state.made.values()) if len(state.made) <= _MOST_SEARCHED else ():
        if (other := runs[0].operator) in forms and (not is_strict or (other, runs[0].args, state.epoch) in state.made):
            given, wanted = tuple(chosen(state.facts, each, passed) for each in runs[0].args), forms[other]
            runs = state.made[other, runs[0].args, state.epoch] if is_strict else runs
            for each in runs if given in orders(other, wanted, flags) else ():
                if each.flags <= flags and tuple(chosen(state.facts, e, passed) for e in each.args) == given:
                    return _with_nan(state, each, args, flags)
    return _converted(state, operator, plain, flags) if operator.name in _OF_INTEGERS else None


def other_forms(operator: Operator, args: Args, constant: Constant) -> Iterator[tuple[Operator, Args]]:
    """Other operations with the same results, or with some of them."""
    name, type_ = operator.name, operator.type
    if name not in ("fsub", "fdiv", "fmuladd") or not isinstance(type_, FloatType):
        return
    f, (a, b, *_) = type_.format, (bits_of(each) if is_finite(each) else None for each in args)
    one = (f.infinity >> 1) & f.infinity

    def of(bits: int) -> Expression:
        return constant(type_, f.to_stored(bits))

    def is_normal(bits: int) -> bool:
        return f.least_normal <= bits & ~f.sign_bit < f.infinity

    if name == "fsub" and b is not None:
        yield Operator("fadd", type_), (args[0], of(negate(f, b)))
    if name == "fdiv" and b and not b % f.least_normal and is_normal(b) and is_normal(r := divide(f, NEAREST, one, b)):
        yield Operator("fmul", type_), (args[0], of(r))
    if name == "fmuladd" and a is not None and b is not None:
        if is_normal(product := multiply(f, NEAREST, a, b)):
            yield Operator("fadd", type_), (of(product), args[2])
    elif name == "fmuladd" and one in (a, b):
        yield Operator("fadd", type_), (args[a == one], args[2])


def _converted(state: State, operator: Operator, args: Args, flags: Flags) -> Expression | None:
    """LLVM does arithmetic on converted integers before the conversion, where that is exact."""
    if (value := exact_integer(state, Expression(operator, args, flags), flags)) is None:
        return None
    plain, poison = without_wrapping(state.facts.solved(value)), any_(each.poison for each in args)
    made = (runs[0] for runs in state.made.values() if runs[0].operator == Operator("sitofp", operator.type))
    for each in (each for each in made if each.flags <= flags):
        if isinstance(operand := each.args[0].integer, Integer):
            other = Arithmetic(state.facts).read(operand, SIGNED)
            is_alike = without_wrapping(state.facts.solved(other)) is plain
            if is_alike and state.facts.holds(poison | (~each.poison & is_zero(value - other))):
                return each
    return None


def exact_integer(state: State, node: Expression, flags: Flags, depth: int = _DEEPEST) -> Polynomial | None:
    """The integer that it is, unless it is poison. A zero is +0.0, but for `nsz` among the flags."""
    if not (isinstance(node.type, FloatType) and node.flags <= flags and _is_of_integers(node, depth)):
        return None
    f, value = node.type.format, None
    if (bits := bits_of(node)) is not None:
        exact = as_fraction(f, bits) if is_finite(node) and bits != f.sign_bit else None
        value = number(int(exact)) if exact is not None and exact.denominator == 1 else None
    elif node.name == "sitofp" and isinstance(operand := node.args[0].integer, Integer):
        value = Arithmetic(state.facts).read(operand, SIGNED)
    elif node.name in _OF_INTEGERS:
        parts = [each for one in node.args if (each := exact_integer(state, one, flags, depth - 1)) is not None]
        if len(parts) < len(node.args):
            return None
        if node.name in ("fadd", "fsub"):
            value = parts[0] + parts[1] if node.name == "fadd" else parts[0] - parts[1]
        elif any((each.value or 0) > 0 for each in parts[:2]):  # otherwise the product may be -0.0
            product = parts[0] * parts[1]
            value = sum(parts[2:], product) if _fits(state, node, product) else None
    return value if value is not None and _fits(state, node, value) else None


def _is_of_integers(node: Expression, depth: int) -> bool:
    if node.name in _OF_INTEGERS:
        return bool(depth) and all(_is_of_integers(each, depth - 1) for each in node.args)
    return node.name in (CONSTANT, "sitofp")


def _fits(state: State, node: Expression, value: Polynomial) -> bool:
    assert isinstance(node.type, FloatType)
    most = 1 << node.type.format.precision
    return node.name == CONSTANT or state.facts.holds(node.poison | within(value, -most, most))
