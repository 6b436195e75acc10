"""The arithmetic of 32-bit ARM's vectors, which ignores the modes.

It rounds to nearest, takes a subnormal `float` for zero, and has only the default NaN."""

from collections.abc import Callable
from functools import partial

from llfp.ieee.formats import FLOAT, SUB
from llfp.ieee.rounding import TOWARD_ZERO
from llfp.semantics.operation import Operation
from llfp.semantics.state.environment import IEEE, PRESERVE_SIGN
from llfp.semantics.state.values import Float, Lane, choose
from llfp.semantics.targets.arm_common.arithmetic import LANE, estimate, is_undefined_product
from llfp.semantics.targets.flags import held, hides_rewrites, made_from, unheld
from llfp.semantics.targets.generic import Compute, refuse_strict
from llfp.semantics.targets.numbers import flushed
from llfp.terms import floats
from llfp.terms.bits import has_class
from llfp.terms.term import Term, constant


def standard(compute: Compute, unrounded: Callable[..., Term] | None = None) -> Compute:
    """AArch64's operation in that arithmetic. `unrounded` is its term, if a tiny result may round to a normal one."""

    def in_standard_mode(op: Operation, *given: Lane) -> Lane:
        refuse_strict(op)
        hides_rewrites(op)
        if op.denormal_mode(FLOAT, of_input=False).value not in (IEEE, PRESERVE_SIGN):
            op.machine.cannot_decide(f"`llvm.{op.name}` is not modelled where results may be flushed to +0")
        lanes = [e.with_number(flushed(e.number)) if isinstance(e, Float) and e.format is FLOAT else e for e in given]
        result = compute(unheld(op), *lanes)
        if isinstance(result, Float):
            numbers = (each.number for each in lanes if isinstance(each, Float))
            cut = unrounded(floats.mode(TOWARD_ZERO), *numbers) if unrounded else result.number
            number = flushed(result.number, has_class(cut, SUB)) if result.format is FLOAT else result.number
            result = Float.of(number).poisoned(result.poison)
        return made_from(op, given, held(op, given, result))

    return in_standard_mode


def _newton_step(name: str, op: Operation, x: Float, y: Float) -> Lane:
    """Unlike AArch64's it rounds the product."""
    special = is_undefined_product(x.number, y.number)
    x, y = (choose(special, Float.of(constant(x.format, 0)).poisoned(each.poison), each) for each in (x, y))
    return LANE[name](op, STANDARD["fmul"](op, x, y), Float.of(floats.number(x.format, 1)))


_EXACT_IF_TINY = (
    "fadd", "fsub", "fabd", "fmax", "fmin", "fmaxnm", "fminnm", "facge", "facgt",
    *(f"frint{each}" for each in "amnpxz"),
)  # fmt: skip
STANDARD: dict[str, Compute] = {
    **{name: standard(LANE[name]) for name in _EXACT_IF_TINY},
    **{name: standard(partial(_newton_step, name)) for name in ("frecps", "frsqrts")},
    **{name: partial(estimate, f"standard {name}") for name in ("frecpe", "frsqrte")},
    **{name: LANE[name] for name in ("fabs", "fneg")},
    "fmul": standard(LANE["fmul"], floats.multiply),
    "fmad": standard(LANE["fmad"], floats.fma),
}


def by_element_type(op: Operation, integer: str, floating: str, *lanes: Lane) -> Lane:
    """Many intrinsics are one instruction on integers and another on floats."""
    return (STANDARD[floating] if isinstance(lanes[0], Float) else LANE[integer])(op, *lanes)
