"""The approximate instructions of GPUs, and the results that their vendors leave open."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from llfp.ieee.formats import INF, NAN, NINF, SUB, ZERO, Format
from llfp.ieee.rounding import NEAREST
from llfp.ir.analysis.callgraph import reached_instructions
from llfp.ir.model import Function, Instruction
from llfp.semantics.float.floating import Arithmetic
from llfp.semantics.targets.numbers import TO_NEAREST
from llfp.semantics.targets.tables import is_modelled_target
from llfp.terms import floats
from llfp.terms.bits import any_, equals, first_of, has_class, ite
from llfp.terms.floats import at_most, is_inf, is_nan, is_negative, is_zero, neg, number
from llfp.terms.term import TRUE, Term, constant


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


def _invites_estimates(source: Function) -> bool:
    """`afn` sets no bound on what an estimate does with subnormals and NaNs."""
    return any("afn" in each.flags and _is_estimable(each) for each in reached_instructions(source))


def _is_estimable(instruction: Instruction) -> bool:
    return instruction.opcode == "fdiv" or (instruction.call is not None and not is_modelled_target(instruction))


def estimated(a: Arithmetic, name: str, x: Term, shape: Estimate) -> Term:
    """The result of an approximate instruction: an unknown function, held to its special cases and bounds.

    With an ideal library a source may also give the correctly rounded result, as a fold does. A target never may, so
    no exact operation is taken to be right as an estimate. A counterexample must hold where the two are the same."""
    machine, world, f = a.machine, a.world, x.sort
    if not world.program_start and _invites_estimates(world.source):
        machine.cannot_refute(f"`afn` may allow `@llvm.{a.op.name}` in place of an exact operation")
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
