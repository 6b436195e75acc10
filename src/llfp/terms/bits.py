"""Constructors of Boolean and bit-vector terms, with their normalisation rules."""

from collections.abc import Iterable
from operator import attrgetter
from typing import Any

from llfp.ieee.formats import INF, NAN, ZERO, mirrored
from llfp.terms.operations import meaning
from llfp.terms.term import FALSE, TRUE, Sort, Term, constant, intern

_ORDER, _SORT, _VALUE = attrgetter("order"), attrgetter("sort"), attrgetter("value")
_FLATTEN_LIMIT = 24  # wider junctions stay nested, or a long chain of them would cost its length squared


def node(op: str, sort: Sort, args: tuple[Term, ...], data: Any = None) -> Term:
    """The operation's value if its operands are constants, else its node."""
    for arg in args:
        if arg.value is None:
            return intern(op, sort, args, data)
    return constant(sort, meaning(op, sort, map(_SORT, args), data)(*map(_VALUE, args)))


def ordered(a: Term, b: Term) -> tuple[Term, Term]:
    """The operands of a commutative operation, a constant last."""
    return (a, b) if b.value is not None or (a.value is None and a.order <= b.order) else (b, a)


def boolean(value: object) -> Term:
    return TRUE if value else FALSE


def has_class(x: Term, mask: int) -> Term:
    """Whether a float is in the mask, which must have both kinds of NaN or neither."""
    mask &= x.classes
    if not mask or mask == x.classes:
        return TRUE if mask else FALSE
    if x.op == "fneg":
        return has_class(x.args[0], mirrored(mask))
    if x.op == "fabs":
        return has_class(x.args[0], mask | mirrored(mask))
    if x.op == "flip_zero" and mask & ZERO in (0, ZERO):
        return has_class(x.args[1], mask)
    if x.op == "ite" and (x.args[1].value is not None or x.args[2].value is not None):
        return ite(x.args[0], intern_class(x.args[1], mask), intern_class(x.args[2], mask))
    if x.op == "convert" and x.sort.holds(x.args[1].sort) and not mask & ~(NAN | INF | ZERO):
        return has_class(x.args[1], mask)
    if x.op == "convert" and x.sort.holds(x.args[1].sort) and not x.classes & ~mask & ~(NAN | INF | ZERO):
        return ~has_class(x.args[1], x.classes & ~mask)
    return intern("class", 1, (x,), mask)


def intern_class(x: Term, mask: int) -> Term:
    """`has_class` that does not look into a further `ite`, which keeps the depth of its recursion bounded."""
    if x.op != "ite":
        return has_class(x, mask)
    mask &= x.classes
    return boolean(mask) if mask in (0, x.classes) else intern("class", 1, (x,), mask)


def not_(a: Term) -> Term:
    if a is TRUE or a is FALSE:
        return TRUE if a is FALSE else FALSE
    if a.value is not None:
        return constant(a.sort, a.value ^ (1 << a.sort) - 1)
    if a.op == "not":
        return a.args[0]
    if a.op == "class":
        return intern("class", 1, a.args, a.args[0].classes & ~a.data)
    return intern("not", a.sort, (a,))


def _junction(op: str, parts: Iterable[Term]) -> Term:
    """A Boolean `and` or `or`. The comments speak of `or`; `and` is its dual."""
    is_or = op == "or"
    absorbing, neutral, dual = (TRUE, FALSE, "and") if is_or else (FALSE, TRUE, "or")
    members: dict[Term, None] = {}
    tests: dict[Term, Term] = {}  # for each float, the one test of its class
    for part in parts:
        if part is neutral:
            continue
        for each in part.args if part.op == op and len(part.args) < _FLATTEN_LIMIT else (part,):
            if each is absorbing:
                return absorbing
            if each.op != "class":
                members[each] = None
            elif (earlier := tests.setdefault(x := each.args[0], each)) is not each:
                mask = earlier.data | each.data if is_or else earlier.data & each.data
                if mask == (x.classes if is_or else 0):
                    return absorbing
                tests[x] = intern("class", 1, (x,), mask)
    if len(members) + len(tests) < 2:
        return next(iter(members or tests.values()), neutral)

    def covered(each: Term) -> bool:
        if each.op == "class" and (test := tests.get(each.args[0])) is not None:
            return not (each.data & ~test.data if is_or else test.data & ~each.data)
        return each in members

    kept = [*tests.values()]
    for each in members:
        if each.op == "not":
            inner = each.args[0]
            if inner in members or (inner.op == op and all(map(covered, inner.args))):
                return absorbing
        elif each.op == dual and any(map(covered, each.args)):
            continue  # a | (a & b) is a
        kept.append(each)
    if len(kept) == 1:
        return kept[0]
    kept.sort(key=_ORDER)
    return intern(op, 1, tuple(kept))


def conjuncts(a: Term) -> tuple[Term, ...]:
    return a.args if a.op == "and" else () if a is TRUE else (a,)


def _disjuncts(a: Term) -> tuple[Term, ...]:
    return a.args if a.op == "or" else () if a is FALSE else (a,)


def _added_to(a: Term, b: Term) -> list[Term] | None:
    """The further disjuncts of `a`, if `b` evidently implies it."""
    if a.op != "or":
        return None
    own, shared = set(a.args), (b,) if b in a.args else _disjuncts(b)
    if all(each in own or (each.op == "and" and not own.isdisjoint(each.args)) for each in shared):
        return [each for each in a.args if each not in shared]
    return None


def factored_ite(condition: Term, a: Term, b: Term) -> Term:
    """A Boolean `ite`, as a disjunction where one arm only adds to the other."""
    if a is not b and (more := _added_to(a, b)):
        return b | (condition & any_(more))
    if a is not b and (more := _added_to(b, a)):
        return a | (~condition & any_(more))
    return ite(condition, a, b)


def _bitwise(op: str, a: Term, b: Term) -> Term:
    a, b = ordered(a, b)
    if a is b:
        return a
    if b.value is not None and a.value is None:
        if b.value in (0, (1 << a.sort) - 1):
            return a if (b.value == 0) == (op == "or") else b
        if op == "or" and (parts := _without_carry(a)) and not b.value >> _trailing_zeros(parts[0]):
            return plus(parts[0], parts[1] | b.value)  # as an index is often stepped
        if a.op == op and a.args[1].value is not None:
            return _bitwise(op, a.args[0], node(op, a.sort, (a.args[1], b)))
    return node(op, a.sort, (a, b))


def and_(a: Term, b: Term) -> Term:
    if a is TRUE or b is FALSE:
        return b
    if b is TRUE or a is FALSE or a is b:
        return a
    return _junction("and", (a, b)) if a.sort == 1 else _bitwise("and", a, b)


def or_(a: Term, b: Term) -> Term:
    if a is FALSE or b is TRUE:
        return b
    if b is FALSE or a is TRUE or a is b:
        return a
    if a.sort != 1:
        return _bitwise("or", a, b)
    if len(a.args) >= _FLATTEN_LIMIT and _added_to(a, b) is not None:
        return a
    if a.op == b.op == "and" and len(a.args) == len(b.args):
        # (c & p) | (~c & p) is p, as where the two arms of a branch join.
        only_a, only_b = set(a.args) - set(b.args), set(b.args) - set(a.args)
        if len(only_a) == 1 and {~each for each in only_a} == only_b:
            return all_(each for each in a.args if each not in only_a)
    return _junction("or", (a, b))


def all_(parts: Iterable[Term]) -> Term:
    return _junction("and", parts)


def any_(parts: Iterable[Term]) -> Term:
    return _junction("or", parts)


def implies(a: Term, b: Term) -> Term:
    return TRUE if a is b else ~a | b


def xor(a: Term, b: Term) -> Term:
    if b is FALSE:
        return a
    a, b = ordered(a, b)
    if a is b:
        return constant(a.sort, 0)
    if b.value == 0:
        return a
    if b.value == (1 << a.sort) - 1:
        return ~a
    if a.op == "not":
        return ~xor(a.args[0], b)
    if b.op == "not":
        return ~xor(a, b.args[0])
    if a.op == b.op == "class" and a.args == b.args:
        return has_class(a.args[0], a.data ^ b.data)
    for pair, other in ((a, b), (b, a)):
        if pair.op == "xor" and other in pair.args:
            return pair.args[pair.args[0] is other]
    return node("xor", a.sort, (a, b))


Term.__invert__, Term.__and__, Term.__or__, Term.__xor__ = not_, and_, or_, xor


def ite(condition: Term, a: Term, b: Term) -> Term:
    """`a` if the condition holds, else `b`, of any sort."""
    if condition is TRUE or a is b:
        return a
    if condition is FALSE:
        return b
    if condition.op == "not" or (condition.op == "class" and 2 * condition.data > condition.args[0].classes):
        condition, a, b = ~condition, b, a
    if a.op == "ite" and a.args[0] is condition:
        return ite(condition, a.args[1], b)
    if b.op == "ite" and b.args[0] is condition:
        return ite(condition, a, b.args[2])
    if a.sort == 1:
        if a is TRUE or a is condition:
            return condition | b
        if b is FALSE or b is condition:
            return condition & a
        if a is FALSE:
            return ~condition & b
        if b is TRUE:
            return ~condition | a
    term = intern("ite", a.sort, (condition, a, b))
    term.classes = a.classes | b.classes
    return term


def first_of(*cases: tuple[Term, Term], otherwise: Term) -> Term:
    for condition, value in reversed(cases):
        otherwise = ite(condition, value, otherwise)
    return otherwise


def eq(a: Term, b: Term) -> Term:
    """Identity, of any sort: NaN equals NaN, and the two zeros differ."""
    if a is b:
        return TRUE
    if a.value is not None and b.value is not None:
        return boolean(a.value == b.value)
    if a.sort == 1:
        return ~xor(a, b)
    a, b = ordered(a, b)
    if b.value is not None and a.op == "ite" and a.args[1].value is not None and a.args[2].value is not None:
        return ite(a.args[0], eq(a.args[1], b), eq(a.args[2], b))
    if a.classes:
        if not a.classes & b.classes:
            return FALSE
        if b.value is not None and b.classes & (NAN | INF | ZERO):
            return has_class(a, b.classes)
        if a.op == b.op == "fneg":
            return eq(a.args[0], b.args[0])
        (flip_a, x), (flip_b, y) = zero_flip_of(a), zero_flip_of(b)
        if x is y:
            return ~(has_class(x, ZERO) & (flip_a ^ flip_b))
    elif a.op == "concat" and (b.value is not None or (b.op == "concat" and b.args[1].sort == a.args[1].sort)):
        high, low = a.args
        if high.value is not None or low.value is not None:
            return eq(high, extract(b, low.sort, high.sort)) & eq(low, extract(b, 0, low.sort))
    elif "add" in (a.op, b.op) and (distance := sub(a, b).value) is not None:
        return boolean(distance == 0)
    elif a.op == b.op == "add" and any(e.op == "add" for e in a.args) and _summands(a) == _summands(b):
        return TRUE  # a solver takes long over one sum in two orders
    return node("eq", 1, (a, b))


def zero_flip_of(x: Term) -> tuple[Term, Term]:
    """A float as the condition on which its zero changes sign, and the float before that."""
    return (x.args[0], x.args[1]) if x.op == "flip_zero" else (FALSE, x)


def equals(a: Term, value: int) -> Term:
    return eq(a, constant(a.sort, value))


def ult(a: Term, b: Term) -> Term:
    if a is b or b.value == 0 or a.value == (1 << a.sort) - 1:
        return FALSE
    if b.value == 1 or a.value == 0:
        return equals(a, 0) if b.value == 1 else ~equals(b, 0)
    return node("ult", 1, (a, b))


def slt(a: Term, b: Term) -> Term:
    if b.value == 0:
        return top_bit(a)
    return FALSE if a is b else node("slt", 1, (a, b))


def _summands(total: Term) -> dict[Term, int]:
    """Each with its count. Only so many additions are opened."""
    found, pending, left = dict[Term, int](), [total], 256
    while pending:
        if (each := pending.pop()).op == "add" and left:
            pending += each.args
            left -= 1
        else:
            found[each] = found.get(each, 0) + 1
    return found


def offset_of(a: Term) -> tuple[Term, int]:
    """A term as a base and the constant that is added to it."""
    return (a.args[0], a.args[1].value) if a.op == "add" and a.args[1].value is not None else (a, 0)


def _trailing_zeros(a: Term) -> int:
    """How many are evident."""
    if a.op == "concat" and a.sort <= 128:
        low = _trailing_zeros(a.args[1])
        return low + _trailing_zeros(a.args[0]) if low == a.args[1].sort else low
    if a.op == "sext":
        return _trailing_zeros(a.args[0])
    return 0 if a.value is None else (a.value & -a.value).bit_length() - 1 if a.value else a.sort


def _without_carry(a: Term) -> tuple[Term, int] | None:
    """`offset_of`, if the constant only fills low bits that are zero in the base."""
    base, offset = offset_of(a)
    return (base, offset) if offset >> min(_trailing_zeros(base), a.sort - 1) == 0 else None


def add(a: Term, b: Term) -> Term:
    """With the constants outside, so that the addresses of neighbours share their base."""
    a, b = ordered(a, b)
    if b.value is not None and a.value is None:
        a, offset = offset_of(a)
        b = constant(a.sort, offset + b.value)
    elif b.value is None and (offset := offset_of(a)[1] + offset_of(b)[1]):
        return plus(add(offset_of(a)[0], offset_of(b)[0]), offset)
    return a if b.value == 0 else node("add", a.sort, (a, b))


def plus(a: Term, amount: int) -> Term:
    return add(a, constant(a.sort, amount)) if amount else a


def sub(a: Term, b: Term) -> Term:
    if a.value is None and b.value is not None:
        return plus(a, -b.value)
    (base_a, offset_a), (base_b, offset_b) = offset_of(a), offset_of(b)
    return constant(a.sort, offset_a - offset_b) if base_a is base_b else node("sub", a.sort, (a, b))


def negate(a: Term) -> Term:
    return sub(constant(a.sort, 0), a)


def mul(a: Term, b: Term) -> Term:
    a, b = ordered(a, b)
    if b.value is not None and b.value.bit_count() < 2:
        return shift("shl", a, constant(a.sort, b.value.bit_length() - 1)) if b.value else b
    if b.value is not None and a.value is None:
        # The constant is odd, with powers of two inside and addends outside, so that strides have one form.
        if a.op == "mul" and a.args[1].value is not None:
            return mul(a.args[0], constant(a.sort, a.args[1].value * b.value))
        if (parts := offset_of(a))[1]:
            return plus(mul(parts[0], b), parts[1] * b.value)
        if zeros := _trailing_zeros(b):
            return mul(shift("shl", a, constant(a.sort, zeros)), shift("ashr", b, constant(a.sort, zeros)))
    return node("mul", a.sort, (a, b))


def divide(op: str, a: Term, b: Term) -> Term:
    """`udiv`, `urem`, `sdiv` or `srem`, total as in SMT-LIB."""
    return node(op, a.sort, (a, b))


def shift(op: str, a: Term, amount: Term) -> Term:
    """`shl`, `lshr` or `ashr`, by any amount."""
    if amount.value is None or a.value is not None or amount.value >= a.sort:
        return node(op, a.sort, (a, amount))
    if not amount.value:
        return a
    kept = a.sort - amount.value
    if op == "shl" and (parts := offset_of(a))[1]:
        return plus(shift(op, parts[0], amount), parts[1] << amount.value)
    if op == "shl" and a.op == "mul" and a.args[1].value is not None:
        return mul(shift(op, a.args[0], amount), a.args[1])
    if op == "shl":
        return concat(extract(a, 0, kept), constant(amount.value, 0))
    return resize(extract(a, amount.value, kept), a.sort, signed=op == "ashr")


def concat(high: Term, low: Term) -> Term:
    if high.op == low.op == "extract" and high.args == low.args and high.data == low.data + low.sort:
        return extract(low.args[0], low.data, high.sort + low.sort)
    if high.value is not None and low.op == "concat" and low.args[0].value is not None:
        return concat(concat(high, low.args[0]), low.args[1])
    if low.value is not None and high.op == "concat" and high.args[1].value is not None:
        return concat(high.args[0], concat(high.args[1], low))
    return node("concat", high.sort + low.sort, (high, low))


def join(parts: Iterable[Term]) -> Term:
    """The concatenation of the parts, least significant first."""
    whole, *rest = parts
    for part in rest:
        whole = concat(part, whole)
    return whole


def extract(a: Term, low: int, width: int) -> Term:
    if a.value is not None:
        return constant(width, a.value >> low & (1 << width) - 1)
    while True:
        if width == a.sort:
            return a
        if a.op == "extract":
            a, low = a.args[0], low + a.data
        elif a.op == "concat" and low + width <= a.args[1].sort:
            a = a.args[1]
        elif a.op == "concat" and low >= a.args[1].sort:
            a, low = a.args[0], low - a.args[1].sort
        elif a.op == "sext" and low + width <= a.args[0].sort:
            a = a.args[0]
        else:
            break
    if a.op == "concat":
        below = a.args[1].sort - low
        return concat(extract(a.args[0], 0, width - below), extract(a.args[1], low, below))
    if a.op == "sext":
        start = min(low, a.args[0].sort - 1)
        return resize(extract(a.args[0], start, a.args[0].sort - start), width, signed=True)
    if a.op in ("and", "or", "xor") and a.args[1].value is not None and a.args[0].op not in ("and", "or", "xor"):
        combine = {"and": and_, "or": or_, "xor": xor}[a.op]
        return combine(extract(a.args[0], low, width), extract(a.args[1], low, width))
    return node("extract", width, (a,), low)


def top_bit(a: Term) -> Term:
    return extract(a, a.sort - 1, 1)


def resize(a: Term, width: int, signed: bool = False) -> Term:
    """Truncate or extend."""
    if width <= a.sort:
        return extract(a, 0, width)
    if a.op == "add" and (parts := _without_carry(a)) and parts[1]:
        return plus(resize(parts[0], width, signed), parts[1])
    if not signed or top_bit(a) is FALSE:
        return concat(constant(width - a.sort, 0), a)
    return node("sext", width, (a.args[0] if a.op == "sext" else a,))


def clamp(a: Term, least: int, most: int) -> Term:
    """A signed value, held within bounds that its width can express."""
    low, high = constant(a.sort, least), constant(a.sort, most)
    return first_of((slt(a, low), low), (slt(high, a), high), otherwise=a)


def leading_zeros(a: Term, width: int) -> Term:
    """The count, in `width` bits, by halving."""
    if a.sort == 1:
        return resize(~a, width)
    below = a.sort // 2
    high = extract(a, below, a.sort - below)
    return ite(equals(high, 0), plus(leading_zeros(extract(a, 0, below), width), high.sort), leading_zeros(high, width))
