"""Each identity as functions, one for each environment, whose arguments are all that its guards allow."""

import re
from itertools import product
from typing import NamedTuple

from llfp import ir
from llfp.analysis.evaluation import evaluator_for
from llfp.check.decide import decide
from llfp.ieee.formats import ALL, DOUBLE, DOUBLE_DOUBLE, FLOAT, FORMATS, QUAD, X87
from llfp.ir.analysis.fast_math import spelled
from llfp.ir.analysis.operations import CONSTRAINABLE, OPCODES, TAKES_ROUNDING, decode
from llfp.ir.model import Scalar
from llfp.ir.types import FloatType
from llfp.kernel.options import Options
from llfp.opt import optimize
from llfp.opt.api import EXCEPTIONS, ROUNDINGS
from llfp.opt.identities import Applied, MadeBy
from llfp.opt.simplify.matching import applies_to, circumstances, literals
from llfp.semantics.rules import Rules


class Setting(NamedTuple):
    rounding: str = ""
    """Empty for plain code."""
    exceptions: str = "ignore"
    flags: str = ""
    denormals: str = "ieee"
    rules: Rules = Rules()

    @property
    def attributes(self):
        return f'{"strictfp" if self.rounding else ""} "denormal-fp-math"="{self.denormals}"'


ENVIRONMENTS = [("", "ignore"), *product(ROUNDINGS, EXCEPTIONS)]
SETTINGS = [
    Setting(*environment, flags, denormals, rules)
    for environment in ENVIRONMENTS
    for flags in ("", "nnan", "nsz", "ninf", "nnan nsz", "fast")
    for denormals in ("ieee", "preserve-sign", "positive-zero", "dynamic", "preserve-sign,ieee", "ieee,positive-zero")
    for rules in (Rules(), Rules(constrained_nan="plain", input_flush="optional"))
]


def spell(name, result, operands, setting, flags="", predicate=""):
    """An operation on operands such as "float %x", constrained if the setting is and if it can be."""
    first = operands[0].rsplit(" ", 1)[0]
    is_cast = re.fullmatch(r"fp(ext|trunc|to[su]i)|[su]itofp|l?lr(int|ound)", name)
    suffixes = ".".join(map(suffix, [result, first] if is_cast else [first]))
    if setting.rounding and name in CONSTRAINABLE:
        words = [predicate, f"round.{setting.rounding}" * (name in TAKES_ROUNDING), f"fpexcept.{setting.exceptions}"]
        arguments = ", ".join([*operands, *(f'metadata !"{word}"' for word in words if word)])
        return f"call {flags} {result} @llvm.experimental.constrained.{name}.{suffixes}({arguments}) strictfp"
    if name not in OPCODES:
        return f"call {flags} {result} @llvm.{name}.{suffixes}({', '.join(operands)})"
    rest = f" to {result}" if is_cast else "".join(", " + each.rsplit(" ", 1)[1] for each in operands[1:])
    return f"{name} {flags} {predicate} {operands[0]}{rest}"


def suffix(type_):
    if vector := re.fullmatch(r"<(\d+) x (\w+)>", type_):
        return f"v{vector[1]}{suffix(vector[2])}"
    return ir.intrinsic_suffix(FloatType(FORMATS[type_])) if type_ in FORMATS else type_


def literal(f, bits):
    return ir.print_value(Scalar(FloatType(f), bits))


def formats_of(identity):
    too_wide = (QUAD, DOUBLE_DOUBLE) if identity.match.name == "fptrunc" else ()
    return [f for f in FORMATS.values() if applies_to(identity, f) and f not in too_wide]


def makers_of(identity):
    return next((each.names for each in identity.match.operands if isinstance(each, MadeBy)), ("",))


def _body(pattern, f, setting, maker, lines, flags=""):
    """Add the lines that compute the pattern, and give it as an operand."""
    if isinstance(pattern, str):
        return f"{f} %{pattern}"
    if isinstance(pattern, float):
        return f"{f} {literal(f, literals(f)[repr(pattern)])}"
    if isinstance(pattern, MadeBy):
        source = "i16 %n" if maker.endswith("itofp") else f"{f} %{pattern.variable}"
        name, operands = maker, [source]
    else:
        name, operands = pattern.name, [_body(each, f, setting, maker, lines) for each in pattern.operands]
    result = {FLOAT: DOUBLE, DOUBLE: QUAD, X87: QUAD}.get(f, FLOAT) if name == "fpext" else f
    lines.append(f"%t{len(lines)} = {spell(name, str(result), operands, setting, flags)}")
    return f"{result} %t{len(lines) - 1}"


def instance(identity, f, setting, maker="", match: Applied | None = None, guarded=True):
    """The text of a function with the weakest promises under which the rule fires, or None if it cannot fire."""
    lines = []
    result = _body(match or identity.match, f, setting, maker, lines, setting.flags)

    def text(excluded):
        promises = {name: f"nofpclass({spelled(mask)})" for name, mask in excluded.items() if mask}
        parameters = ", ".join(f"{f} {promises.get(name, '')} %{name}" for name in "xyz")
        return f"define {f} @f({parameters}, i16 %n) {setting.attributes} {{\n" + "\n".join(
            [*lines, f"ret {result}\n}}\n"]
        )

    function = ir.parse(text({}), "instance").functions["f"]
    *inner, outer = [decode(each) for each in function.instructions()][:-1]
    excluded = identity.excluded(circumstances(evaluator_for(function, setting.rules), outer, inner))
    if not guarded:
        return text({})
    by_flags = (3 if "nnan" in outer.flags else 0) | (516 if "ninf" in outer.flags else 0)
    return None if ALL in excluded.values() else text({name: mask & ~by_flags for name, mask in excluded.items()})


def simplified(text, rules=Rules(), passes="simplify", **keywords):  # noqa: B008
    """The rules that fire on @f, and the verdict on the result."""
    options = Options(rules, timeout=30)
    result = optimize(text, passes, options=options, check=False, remarks=True, **keywords)
    before, after = (ir.parse(each, "instance").functions["f"] for each in (text, result.text))
    return [each.rule for each in result.remarks], decide(before, after, options)
