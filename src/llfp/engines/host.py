"""Lowering for the native engine: the processor's own instructions where they are right, and circuits elsewhere."""

from collections.abc import Sequence
from functools import lru_cache

from llfp.engines.circuits import ARITHMETIC, circuit
from llfp.engines.vector_ir import DIVISIONS, MAX_WIDTH, ROUNDINGS
from llfp.ieee.formats import DOUBLE, FLOAT, Format
from llfp.ieee.rounding import NEAREST, TOWARD_ZERO, round_scaled
from llfp.terms import floats
from llfp.terms.bits import add, concat, equals, extract, first_of, ite, plus, resize, sub, top_bit, ult
from llfp.terms.operations import signed
from llfp.terms.term import Symbol, Term, constant, intern, variable, walk

_MAX_TERMS = 5000  # compiling cannot be interrupted, so it must be short
_HOST_FORMATS = (FLOAT, DOUBLE)
_NEAREST = floats.mode(NEAREST)


class CannotSweep(ValueError):
    """The terms, or the state of the processor, rule the native engine out."""


def _power(f: Format, exponent: int) -> Term:
    return constant(f.width, round_scaled(f, NEAREST, False, 1, exponent))


def _on_host(term: Term, args: Sequence[Term]) -> Term | None:
    """The operation as one instruction of the host, if it has one."""
    op, f = term.op, term.sort
    if not all(each.sort in _HOST_FORMATS for each in (term, *term.args) if each.classes):
        return None
    if op in ("flt", "feq"):
        return intern(op, 1, tuple(args), term.args[0].sort)
    if op == "fround" and args[0].value in ROUNDINGS:
        return intern(op, f.width, tuple(args), f)
    if not args or args[0].value != NEAREST:
        return None
    if op == "from_int" and args[1].sort <= 64:
        return intern(op, f.width, tuple(args), f)
    if op == "scale" and args[2].value is not None:
        amount = signed(args[2].value, args[2].sort)
        if f.min_exponent <= amount <= f.max_exponent:
            return intern("fmul", f.width, (*args[:2], _power(f, amount)), f)
    return None


def _widened(x: Term, f: Format, host: Format) -> Term:
    """Conversion to a format of the host, in far fewer steps than the general circuit takes."""
    spare, extra = constant(host.precision - f.precision, 0), host.exponent_bits - f.exponent_bits
    if not extra:
        return concat(x, spare)
    field, fraction = extract(x, f.fraction_bits, f.exponent_bits), extract(x, 0, f.fraction_bits)
    moved = resize(concat(extract(x, 0, f.width - 1), spare), host.width)
    whole = intern("from_int", host.width, (_NEAREST, resize(fraction, host.width)), host)
    magnitude = first_of(
        (equals(field, 0), intern("fmul", host.width, (_NEAREST, whole, _power(host, f.least_exponent)), host)),
        (equals(field, -1), moved | constant(host.width, host.infinity)),
        otherwise=plus(moved, host.max_exponent - f.max_exponent << host.fraction_bits),
    )
    return concat(top_bit(x), extract(magnitude, 0, host.width - 1))


def _narrowed(x: Term, host: Format, f: Format) -> Term:
    """Conversion from a format of the host, to nearest."""
    size, lost = host.width, host.precision - f.precision
    magnitude = x & constant(size, host.sign_bit - 1)
    rebiased = plus(magnitude, (f.max_exponent - host.max_exponent << host.fraction_bits) + (1 << lost - 1) - 1)
    normal = resize(extract(add(rebiased, resize(extract(x, lost, 1), size)), lost, size - lost), size)
    # Adding this power of two rounds the magnitude to a multiple of the least subnormal of `f`.
    shifter = _power(host, f.least_exponent + host.fraction_bits)
    subnormal = sub(intern("fadd", size, (_NEAREST, magnitude, shifter), host), shifter)
    infinity = constant(size, f.infinity)
    result = first_of(
        (ult(constant(size, host.infinity), magnitude), constant(size, f.nan)),
        (ult(magnitude, _power(host, f.min_exponent)), subnormal),
        otherwise=ite(ult(normal, infinity), normal, infinity),
    )
    return concat(top_bit(x), extract(result, 0, f.width - 1))


def _is_within(f: Format, host: Format) -> bool:
    """Whether `_widened` and `_narrowed` apply."""
    if host not in _HOST_FORMATS or host.precision <= f.precision:
        return False
    has_normal_subnormals = host.exponent_bits > f.exponent_bits and host.min_exponent <= f.least_exponent
    return host.exponent_bits == f.exponent_bits or has_normal_subnormals


def _converted(x: Term, source: Format, to: Format) -> Term:
    """Conversion to nearest."""
    if source is to:
        return x
    if source in _HOST_FORMATS and to in _HOST_FORMATS:
        return intern("convert", to.width, (_NEAREST, x), to)
    if _is_within(source, to):
        return _widened(x, source, to)
    if _is_within(to, source):
        return _narrowed(x, source, to)
    operand = floats.from_bits(source, variable(source.width, Symbol("operand")))
    return circuit(floats.convert(_NEAREST, operand, to), [_NEAREST, x])


def _arithmetic(op: str, f: Format, mode: Term, operands: Sequence[Term]) -> Term:
    """The operation in the narrowest format of the host that gives the right result."""
    if op == "frem":
        hosts = [DOUBLE] if mode.value == TOWARD_ZERO and FLOAT.holds(f) else []
    else:
        hosts = [each for each in _HOST_FORMATS if each is f or floats.rounds_twice_harmlessly(op, each, f)]
    if not hosts or (op != "frem" and mode.value != NEAREST):
        raise CannotSweep(f"{op} of {f} in this rounding mode")
    widened = [_converted(each, f, hosts[0]) for each in operands]
    return _converted(intern(op, hosts[0].width, (mode, *widened), f), hosts[0], f)


@lru_cache(maxsize=1)
def lower_for_host(*roots: Term) -> list[Term]:
    """As `circuits.lower`, but keeping what the host has an instruction for."""
    done: dict[Term, Term] = {}
    for term in walk(roots):
        args = [done[arg] for arg in term.args]
        if term.op in ("apply", "library"):
            raise CannotSweep(f"the function {term.data}")
        if term.op in ARITHMETIC:
            done[term] = _arithmetic(term.op, term.data or term.sort, args[0], args[1:])
        elif term.op == "convert" and args[0].value == NEAREST:
            done[term] = _converted(args[1], term.args[1].sort, term.sort)
        else:
            done[term] = circuit(term, args) if (native := _on_host(term, args)) is None else native
    lowered = [done[root] for root in roots]
    terms = walk(lowered)
    if len(terms) > _MAX_TERMS:
        raise CannotSweep(f"{len(terms)} operations")
    for term in terms:
        if term.sort > (64 if term.op in DIVISIONS else MAX_WIDTH):
            raise CannotSweep(f"{term.op} of {term.sort} bits")
    return lowered
