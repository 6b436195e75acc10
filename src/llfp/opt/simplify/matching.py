"""Applying an identity to an operation."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, lru_cache
from typing import NamedTuple

from llfp.analysis.classes import Classes
from llfp.analysis.conditions import flushing
from llfp.analysis.evaluation import Evaluator
from llfp.ieee.formats import ALL, DOUBLE_DOUBLE, X87, Format
from llfp.ir.analysis.constants import format_of, uniform, uniform_bits
from llfp.ir.analysis.fast_math import allowed_by_flags
from llfp.ir.analysis.operations import BITWISE, CONSTRAINABLE, FloatOperation
from llfp.ir.model import Local, Value
from llfp.opt.identities import COMMUTATIVE, IDENTITIES, Applied, Identity, MadeBy, Pattern, When

Rewrite = Value | FloatOperation


class OperationSite(NamedTuple):
    """An operation where it stands."""

    op: FloatOperation
    analysis: Classes
    uses: Counter[str]

    def classes_of(self, operand: Value) -> int:
        """Those that it may have where the operation's flags are not violated."""
        return self.analysis.of(operand) & allowed_by_flags(self.op.flags)


@cache
def literals(f: Format) -> dict[str, int]:
    """The stored bits of the constants that patterns have, by their `repr`."""
    positive = {"0.0": 0, "1.0": f.one, "inf": f.infinity, "nan": f.nan}
    signed = positive | {f"-{name}": bits | f.sign_bit for name, bits in positive.items()}
    return {name: f.to_stored(bits) for name, bits in signed.items()}


@cache
def _literal_names(f: Format) -> dict[int | None, str]:
    return {bits: name.replace("-nan", "nan") for name, bits in literals(f).items()}


def _head(value: Value, inner: FloatOperation | None) -> str:
    """All that decides whether an operand can match a pattern: the constant that it is, or its operation."""
    if type(value) is Local:
        return inner.name if inner else ""
    f = format_of(value.type)
    return _literal_names(f).get(uniform_bits(value, ("poison", "undef")), "") if f else ""


def _fits(pattern: Pattern, head: str) -> bool:
    if isinstance(pattern, Applied):
        return head == pattern.name
    if isinstance(pattern, MadeBy):
        return head in pattern.names
    return isinstance(pattern, str) or head == repr(pattern)


@lru_cache(maxsize=4096)
def _candidates(name: str, heads: tuple[str, ...]) -> list[tuple[Identity, tuple[Pattern, ...]]]:
    found = []
    for identity in (each for each in IDENTITIES if each.match.name == name):
        given = identity.match.operands
        for patterns in (given, (given[1], given[0], *given[2:])) if name in COMMUTATIVE else (given,):
            if all(map(_fits, patterns, heads)):
                found.append((identity, patterns))
    return found


def candidates(site: OperationSite) -> list[tuple[Identity, tuple[Pattern, ...]]]:
    """The identities whose outline the operation has, each with its patterns in the order of the operands."""
    operation = site.analysis.definitions.operation
    return _candidates(site.op.name, tuple([_head(each, operation(each)) for each in site.op.operands]))


def circumstances(evaluator: Evaluator, op: FloatOperation, inner: Sequence[FloatOperation] = ()) -> When:
    found = When.ALWAYS if "nsz" in op.flags else When.SIGNED_ZEROS
    found |= When.ALWAYS if "nnan" in op.flags else When.NANS
    found |= When.ROUNDS_DOWN if op.rounding in ("downward", "dynamic") else When.ALWAYS
    found |= When.ROUNDS_OTHERWISE if op.rounding != "downward" else When.ALWAYS
    for each in (op, *inner):
        f = format_of(each.operands[0].type)
        if f and each.name not in BITWISE:
            found |= When.QUIETS if evaluator.must_quiet(each) else When.ALWAYS
            found |= When.ALWAYS if evaluator.denormal_modes(f) == ("ieee", "ieee") else When.NOT_IEEE
            if evaluator.rules.input_flush == "required" and any(flushing(evaluator, each.operands[0])):
                found |= When.FLUSHES
    return found


def applies_to(identity: Identity, f: Format | None) -> bool:
    """`ppc_fp128` has no specified arithmetic, and an `x86_fp80` of any class may be a non-canonical encoding."""
    if f is DOUBLE_DOUBLE:
        return identity.match.name in BITWISE
    return f is not X87 or identity.match.name != "canonicalize"


def apply(identity: Identity, patterns: Sequence[Pattern], site: OperationSite) -> Rewrite | None:
    op, bound = site.op, dict[str, Value]()
    inner: list[FloatOperation] = []
    for pattern, operand in zip(patterns, op.operands, strict=True):
        pairs: Sequence[tuple[Pattern, Value]] = [(pattern.variable if type(pattern) is MadeBy else pattern, operand)]
        if type(pattern) is Applied:
            made = site.analysis.definitions.operation(operand)
            assert made and type(operand) is Local
            # All uses of a result share its choice of NaN, zero or flush, so it may not be fixed for just one.
            if (made.name not in BITWISE or "nsz" in made.flags) and site.uses[operand.name] > 1:
                return None
            inner.append(made)
            pairs = list(zip(pattern.operands, made.operands, strict=True))
        if any(type(name) is str and bound.setdefault(name, value) != value for name, value in pairs):
            return None
    if not all(applies_to(identity, format_of(each.type)) for each in (op, *op.operands)):
        return None
    for variable, classes in identity.excluded(circumstances(site.analysis.evaluator, op, inner)).items():
        if classes == ALL or site.classes_of(bound[variable]) & classes:
            return None
    return _built(identity.into, op, bound)


def _built(into: Applied | str | float, op: FloatOperation, bound: dict[str, Value]) -> Rewrite | None:
    if isinstance(into, str):
        return bound[into] if bound[into].type == op.type else None
    if isinstance(into, Applied):
        operands = [bound[str(each)] for each in into.operands]
        if into.name in CONSTRAINABLE:
            return replace(op, name=into.name, operands=operands)
        return FloatOperation(into.name, op.type, operands, op.flags)
    f = format_of(op.type)
    assert f
    return uniform(op.type, literals(f)[repr(into)])
