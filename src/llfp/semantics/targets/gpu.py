"""What AMDGPU's and NVPTX's intrinsics share: signatures, flushing, and approximate instructions."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from llfp.ieee.formats import INF, NAN, NINF, SUB, ZERO, Format
from llfp.ieee.rounding import NEAREST
from llfp.ir.catalogue.intrinsics import intrinsic_name
from llfp.semantics.float.floating import Arithmetic, FloatDefinitions
from llfp.semantics.memory.spaces import is_in_segment
from llfp.semantics.operation import Operation
from llfp.semantics.state.values import Int, Pointer
from llfp.terms import floats
from llfp.terms.bits import any_, equals, first_of, has_class, ite, ordered, plus, resize, ult
from llfp.terms.floats import at_most, is_inf, is_nan, is_negative, is_zero, less, neg, number
from llfp.terms.term import TRUE, Term, constant

TO_NEAREST = floats.mode(NEAREST)


class Intrinsics(FloatDefinitions):
    """A target's definitions, and the types with which each may be called."""

    def __init__(self, prefix: str) -> None:
        self.prefix = prefix
        self.forms: dict[str, dict[tuple[str, ...], str]] = defaultdict(dict)
        """For each name in the table: the types of the result and the parameters, and the full name for those."""

    def declare(self, name: str, *types: str) -> str:
        """Note one form of an intrinsic, and give the name that it has in the table."""
        callee = f"llvm.{self.prefix}.{name}"
        key = intrinsic_name(callee).removeprefix("llvm.")
        self.forms[key][types] = callee
        return key

    def has_its_types(self, op: Operation) -> bool:
        return (str(op.type), *(str(each.type) for each in op.written)) in self.forms[op.name]

    def test_segments(self, segments: dict[str, int]) -> None:
        """Define the intrinsics that say whether a generic pointer is in a segment."""
        by_key = {self.declare(name, "i1", "ptr"): segment for name, segment in segments.items()}

        @self.lanewise(*by_key)
        def test(op: Operation, pointer: Pointer) -> Int:
            return Int(is_in_segment(op.machine.memory, pointer, by_key[op.name]))


def flushed(x: Term) -> Term:
    """A subnormal becomes the zero of its sign."""
    if not x.classes & SUB:
        return x
    return ite(has_class(x, SUB), floats.with_sign(is_negative(x), constant(x.sort, 0)), x)


def extremum(x: Term, y: Term, greater: bool) -> Term:
    """The lesser or the greater, with -0 below +0, and the other if one is NaN."""
    x, y = ordered(x, y)
    low, high = (y, x) if greater else (x, y)
    return ite(is_nan(y) | less(low, high) | (is_negative(low) & is_zero(low) & is_zero(high)), x, y)


class Estimate(NamedTuple):
    """What a vendor says of an approximate instruction at one operand."""

    exact: Sequence[tuple[Term, Term]]
    """Special cases: a condition and the result."""
    least: Term
    most: Term
    """Bounds on any other result, which leave room for the instruction's error."""
    nearest: Callable[[], Term]
    """The correctly rounded result."""
    in_range: Term = TRUE
    """Whether the result is meant to be near that."""


def _limits(f: Format) -> tuple[Term, Term, Term, Term]:
    return constant(f, 0), constant(f, f.least_normal), constant(f, f.largest), floats.infinity(f)


def reciprocal(x: Term) -> Estimate:
    f, size = x.sort, floats.abs_(x)
    zero, _, largest, inf = _limits(f)
    least, most, negative = constant(f, 1), ite(has_class(x, SUB), inf, largest), is_negative(x)
    exact = [(is_zero(size), floats.negate_if(negative, inf)), (is_inf(size), floats.negate_if(negative, zero))]
    bounds = ite(negative, neg(most), least), ite(negative, neg(least), most)
    return Estimate(exact, *bounds, lambda: floats.divide(TO_NEAREST, number(f, 1), x))


def root(x: Term) -> Estimate:
    _, least, largest, inf = _limits(x.sort)
    exact = [(is_zero(x), x), (is_negative(x), floats.nan(x.sort)), (is_inf(x), inf)]
    return Estimate(exact, least, largest, lambda: floats.sqrt(TO_NEAREST, x))


def reciprocal_root(x: Term) -> Estimate:
    zero, least, largest, inf = _limits(x.sort)
    pole = floats.negate_if(is_negative(x), inf)
    exact = [(is_zero(x), pole), (is_negative(x), floats.nan(x.sort)), (is_inf(x), zero)]
    return Estimate(exact, least, largest, lambda: floats.library("rec_sqrt", x))


def binary_exponential(x: Term) -> Estimate:
    zero, least, _, inf = _limits(x.sort)
    exact = [(is_zero(x), number(x.sort, 1)), (has_class(x, NINF), zero), (is_inf(x), inf)]
    bounds = ite(is_negative(x), zero, least), ite(is_negative(x), number(x.sort, 2), inf)
    return Estimate(exact, *bounds, lambda: floats.library("exp2", x))


def binary_logarithm(x: Term) -> Estimate:
    *_, largest, inf = _limits(x.sort)
    exact = [(is_zero(x), neg(inf)), (is_negative(x), floats.nan(x.sort)), (is_inf(x), inf)]
    return Estimate(exact, neg(largest), largest, lambda: floats.library("log2", x))


def sinusoid(x: Term, is_cosine: bool, nearest: Callable[[], Term], in_range: Term) -> Estimate:
    f = x.sort
    exact = [(is_zero(x), number(f, 1) if is_cosine else x), (has_class(x, INF), floats.nan(f))]
    return Estimate(exact, number(f, -2), number(f, 2), nearest, in_range)


def _bounded(value: Term, shape: Estimate) -> Term:
    """The solver knows nothing of an unknown function's values, nor of a library function's."""
    has_wrong_sign = is_negative(value) & ~is_negative(shape.least)
    return ite(at_most(shape.least, value) & at_most(value, shape.most) & ~has_wrong_sign, value, shape.least)


def estimated(a: Arithmetic, name: str, x: Term, shape: Estimate) -> Term:
    """The result of an approximate instruction: an unknown function, held to its special cases and bounds.

    With an ideal library a source may also give the correctly rounded result, as a fold does. A target never may, so
    no exact operation is taken to be right as an estimate. A counterexample must hold where the two are the same."""
    machine, world, f = a.machine, a.world, x.sort
    exact = [(is_nan(x), floats.nan(f)), *shape.exact]
    if (special := any_(condition for condition, _ in exact)) is TRUE or not x.classes & ~(NAN | ZERO | INF):
        return first_of(*exact, otherwise=floats.nan(f))
    if world.program_start:
        return first_of(*exact, otherwise=shape.nearest())
    machine.trace.uses_libm = True
    key = a.mode, floats.to_bits(x)
    value = _bounded(floats.from_bits(f, world.response(f"libm {name} {f}", f.width, *key, f=f)), shape)
    if world.ideal_libm:
        is_aimed = shape.in_range & equals(a.mode, NEAREST)
        errs = world.response(f"libm {name} {f} errs", 1, *key, role="rare")
        machine.doubt(machine.path & ~special & errs, f"it depends on the error of `@llvm.{a.op.name}`")
        if machine.latitude.is_unspecified:
            machine.trace.proviso = "it is exact if an approximate instruction may be replaced by a more precise result"
            keeps = a.choice("estimate", x)  # the first guess is that a constant is folded, and nothing else
            errs &= (keeps if x.value is not None else ~keeps) | ~is_aimed
        nearest = shape.nearest()
        value = ite(errs, value, _bounded(nearest, shape) if nearest.op == "library" else nearest)
    return first_of(*exact, otherwise=value)


def unspecified(a: Arithmetic, condition: Term, known: Term, *operands: Term) -> Term:
    """`known`, or on the condition some function of the operands, on which no counterexample may rest."""
    f, key = known.sort, [floats.to_bits(each) if isinstance(each.sort, Format) else each for each in operands]
    a.machine.doubt(a.machine.path & condition, f"only where the value of `@llvm.{a.op.name}` is not specified")
    bits = a.world.response(f"{a.op.name} {f}", f.width, a.mode, *key, f=f)
    return ite(condition, floats.from_bits(f, bits), known)


def register(op: Operation, name: str, least: int, most: int) -> Term:
    """A value that the launch of a kernel gives, between the bounds. A run has the least."""
    if least == most or op.machine.world.program_start:
        return constant(32, least)
    above = resize(op.machine.world.response(name, (most - least).bit_length()), 33)
    return resize(plus(ite(ult(above, constant(33, most - least + 1)), above, constant(33, 0)), least), 32)
