"""The rules of strict code that LLVM's verifier does not enforce, and classification that raises."""

from collections.abc import Iterator

from llfp.ieee.formats import FINITE, INF, NAN, SNAN, ZERO, mirrored
from llfp.ir.analysis.effects import is_marker
from llfp.ir.analysis.operations import CONSTRAINABLE, FloatOperation, decode
from llfp.ir.model import Function
from llfp.lint.ssa.body import Hit, SsaBody


def is_plain_arithmetic(op: FloatOperation) -> bool:
    """Whether it assumes the default environment, though it has a form that does not."""
    return not op.constrained and op.name in CONSTRAINABLE and op.predicate not in ("true", "false")


def malformed(function: Function) -> Iterator[Hit]:
    """These look at the function as it was written, unreachable code included."""
    operations = {each: decode(each) for each in function.instructions()}
    constrained = next((each for each, op in operations.items() if op and op.constrained), None)
    if "strictfp" not in function.attributes:
        if constrained is None:
            return
        yield Hit("missing-strictfp", constrained, "this operation is constrained, but its function is not strictfp")
    for each, op in operations.items():
        if op and is_plain_arithmetic(op):
            where = "beside a constrained operation ({there})" if constrained else "in a strictfp function"
            message = f"plain {op.name} {where}: LLVM may move it across any change of the environment"
            yield Hit("mixed-constrained", each, message, related=constrained)
        elif each.call and not (op and op.constrained) and not is_marker(each.callee_name or ""):
            callee = function.module.functions.get(each.callee_name or "")
            if "strictfp" not in each.call.attributes and not (callee and "strictfp" in callee.attributes):
                message = "this call in strict code lacks strictfp, so LLVM may treat it as in the default environment"
                yield Hit("missing-strictfp", each, message)


def classification_by_compare(body: SsaBody) -> Iterator[Hit]:
    for instruction, op in body.operations.items():
        if op.name not in ("fcmp", "fcmps") or op.exceptions == "ignore":
            continue
        raising, kind = (SNAN, "a signalling NaN") if op.name == "fcmp" else (NAN, "any NaN")
        for value, test in reversed(body.conditions.of_operation(op).items()):
            if test.mask is not None and _is_classification(test.mask):
                message = f"this comparison classifies a value, but raises invalid for {kind}"
                yield Hit("class-by-compare", instruction, message, value, raising.__and__)
                break


def _is_classification(mask: int) -> bool:
    """As opposed to a comparison with zero, or with the least normal number from one side."""
    finite = mask & FINITE
    if finite in (0, FINITE):
        return mask not in (0, FINITE | INF | NAN)
    return finite == mirrored(finite) and finite not in (ZERO, FINITE & ~ZERO)
