"""Rebuilding terms on new operands, which normalises them again."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

from llfp import clock
from llfp.ieee.formats import Format
from llfp.terms import bits, floats
from llfp.terms.term import Term, apply, walk

# The constructors that need only the operands.
_CONSTRUCTORS: dict[str, Callable[..., Term]] = {
    **{op: getattr(bits, op) for op in ("xor", "ite", "eq", "ult", "slt", "add", "sub", "mul", "concat")},
    **{op: getattr(floats, op) for op in ("mirror", "to_bits", "flip_zero", "fma", "scale", "exponent")},
    **{op: partial(bits.divide, op) for op in ("udiv", "urem", "sdiv", "srem")},
    **{op: partial(bits.shift, op) for op in ("shl", "lshr", "ashr")},
    "not": bits.not_,
    "fneg": floats.neg,
    "fabs": floats.abs_,
    "flt": floats.less,
    "feq": floats.equal,
    "fadd": floats.add,
    "fmul": floats.multiply,
    "fdiv": floats.divide,
    "fsqrt": floats.sqrt,
    "frem": floats.remainder,
    "fround": floats.round_,
}
# These also take the old term, for its sort or its data.
_BUILDERS: dict[str, Callable[[Term, Sequence[Term]], Term]] = {
    "apply": lambda t, a: apply(t.sort, t.data, *a),
    "and": lambda t, a: bits.all_(a) if t.sort == 1 else bits.and_(*a),
    "or": lambda t, a: bits.any_(a) if t.sort == 1 else bits.or_(*a),
    "extract": lambda t, a: bits.extract(a[0], t.data, t.sort),
    "sext": lambda t, a: bits.resize(a[0], t.sort, signed=True),
    "class": lambda t, a: bits.has_class(a[0], t.data),
    "from_bits": lambda t, a: floats.from_bits(t.sort, a[0]),
    "convert": lambda t, a: floats.convert(a[0], a[1], t.sort),
    "from_int": lambda t, a: floats.from_int(a[0], a[1], t.sort),
    "to_int": lambda t, a: floats.to_int(a[0], t.sort),
    "library": lambda t, a: floats.library(t.data, *a),
}


def rebuild(term: Term, args: Sequence[Term]) -> Term:
    """The same operation on other operands of the same sorts."""
    if tuple(args) == term.args:
        return term
    if isinstance(term.data, Format):  # lowered arithmetic, to which the rules for floats do not apply
        return bits.node(term.op, term.sort, tuple(args), term.data)
    return _CONSTRUCTORS[term.op](*args) if term.op in _CONSTRUCTORS else _BUILDERS[term.op](term, args)


def substitute_all(roots: Iterable[Term], replacements: Mapping[Term, Term], depends: int = 0) -> list[Term]:
    """Replace subterms. `depends` promises that each one replaced depends on a symbol of that kind."""
    clock.check()
    roots = list(roots)
    done = dict(replacements)
    for term in walk(roots, depends):
        if term not in done:
            done[term] = rebuild(term, tuple(map(done.get, term.args, term.args)))
    return [done.get(root, root) for root in roots]


def substitute(root: Term, replacements: Mapping[Term, Term], depends: int = 0) -> Term:
    return substitute_all([root], replacements, depends)[0]


def resolve_symbols(root: Term, done: dict[Term, Term], depends: int, value_of: Callable[[Term], Term]) -> Term:
    """Replace each symbol of a kind as it is met. `done` keeps the results, and nothing below them is visited again."""
    pending = [root]
    while pending:
        term = pending[-1]
        if term.depends & depends and term not in done:
            if missing := [arg for arg in term.args if arg.depends & depends and arg not in done]:
                pending += missing
                continue
            done[term] = value_of(term) if term.op == "var" else rebuild(term, [done.get(a, a) for a in term.args])
        pending.pop()
    return done.get(root, root)
