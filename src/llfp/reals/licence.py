"""Which flags a rewrite needs, on which of the source's instructions."""

from collections.abc import Container
from typing import NamedTuple

from llfp.reals.expressions import ARITHMETIC, EXTREMA, FENCE, FUNCTIONS, FUSED, ROUNDING, SUMS, Expression, below
from llfp.reals.region import Region, is_power_of_two
from llfp.reals.skeleton import rounded_reciprocal, same_but_for
from llfp.semantics.rules import Rules
from llfp.terms.bits import top_bit
from llfp.terms.term import TRUE


class RewriteStep(NamedTuple):
    what: str
    flags: tuple[str, ...]
    """Any one of these licenses it."""


FUSING = RewriteStep("fusing or unfusing a product", ("contract",))
RECIPROCAL = RewriteStep("trading a division for a reciprocal", ("arcp",))
REGROUPING = RewriteStep("regrouping", ("reassoc",))
IDENTITY = RewriteStep("an identity of library functions", ("reassoc", "afn"))
MULTIPLYING = RewriteStep("multiplying out `powi`", ())
_TANGENTS = ({"sin", "cos", "tan"}, {"sinh", "cosh", "tanh"})

Needs = list[tuple[Expression, RewriteStep]]


def for_one_kind(region: Region, strict: bool) -> Needs | None:
    """The needs of a rewrite that only fuses or trades reciprocals. A `strict` one is right over the reals too."""
    if same_but_for(region, "contract", strict=strict):
        return [(each, FUSING) for each in region.rounded]
    if not any(each.name == "fdiv" for each in region.source + region.target):
        return None
    if same_but_for(region, "arcp", strict=strict):
        # Regrouping alone turns x * (1 / y) into (x * 1) / y.
        undoes = _reciprocal_factors(region, region.source) and not _reciprocal_factors(region, region.target)
        step = RECIPROCAL._replace(flags=("arcp", "reassoc")) if undoes else RECIPROCAL
        return [(each, step) for each in region.rounded]
    if same_but_for(region, "arcp", "contract", strict=strict):
        return [(each, FUSING) for each in region.rounded] + _on_divisions(region)
    return None


def _on_divisions(region: Region) -> Needs:
    return [(each, RECIPROCAL) for each in region.rounded if each.name == "fdiv"]


def _is_reciprocal(region: Region, each: Expression) -> bool:
    return each.name == "fdiv" and region.constant(each.args[0]) in (1, -1)


def _reciprocal_factors(region: Region, side: list[Expression]) -> bool:
    products = (each for each in side if each.name == "fmul" or each.name in FUSED)
    operands = (arg for each in products for arg in below(each.args[:2], lambda arg: arg.name in ROUNDING))
    return any(_is_reciprocal(region, each) for each in operands)


def _quotients_divided_by(region: Region, side: list[Expression]) -> list[Expression]:
    def stops(each: Expression) -> bool:
        return each in region.atoms or each.name in ROUNDING - {"fmul"}

    divisors = below((each.args[1] for each in side if each.name == "fdiv"), stops)
    return [e for e in divisors if e.name == "fdiv" and e not in region.atoms and e.args[1].constant is None]


def adds_a_divisor(region: Region) -> bool:
    """Whether the target turns a factor into `1 / (1 / y)`. LangRef's `a * (c / b) → a / (b / c)` needs a quotient."""
    ours = {each.args[1].key for each in region.all[0] if each.name == "fdiv"}
    theirs = _quotients_divided_by(region, region.target)
    return any(_is_reciprocal(region, each) and each.args[1].key not in ours for each in theirs)


def _meets_no_constant(region: Region, division: Expression) -> bool:
    """Whether the source has no other constant that its divisor could be combined with."""
    part = below([division], region.atoms.__contains__)
    inputs = {each.key for each in part if each in region.atoms and each.constant is None}
    for each in (each for each in region.source if each is not division):
        if each not in part and any(arg.key in inputs for arg in each.args):
            return False
        scales = each.name not in SUMS and any(region.constant(arg) for arg in each.args)
        if scales and (each in part or division in below([each], region.atoms.__contains__)):
            return False
    return True


def _trades_a_division(region: Region) -> bool:
    source, target = region.source, region.target
    if _reciprocal_factors(region, target) and not any(_is_reciprocal(region, each) for each in region.all[0]):
        return True
    if _quotients_divided_by(region, source) and not _quotients_divided_by(region, target):
        return True
    ours, theirs = ({abs(value) for each in side if (value := region.constant(each))} for side in region.all)
    divisions = ((each, region.constant(each.args[1])) for each in source if each.name == "fdiv")
    return any(
        len(ours) == 1 or _meets_no_constant(region, each)
        for each, value in divisions
        if value and not is_power_of_two(value) and rounded_reciprocal(each.format, value) in theirs - ours
    )


def _factors(side: list[Expression], names: Container[str]) -> set[frozenset[object]]:
    return {frozenset(arg.key for arg in each.args[:2]) for each in side if each.name in names}


def _on_fusing(region: Region) -> Needs:
    """What it takes to end up with more fused operations, fewer, or other ones."""
    ours, theirs = ([each.name for each in side if each.name in FUSED] for side in (region.source, region.target))
    if region.loses_fma:
        return [(each, FUSING) for each in region.rounded if each.name == "fma"]
    unfused = _factors(region.source, {"fmul"}) - _factors(region.source, FUSED)
    if len(theirs) <= len(ours) and unfused.isdisjoint(_factors(region.target, FUSED)):
        return []
    sums = [each for each in region.rounded if each.name in SUMS]
    pairs = [(inner, each) for each in sums for inner in region.inner(each) if inner.name == "fmul"]
    return [(each, FUSING) for each in [each for pair in pairs for each in pair] or sums or region.rounded]


def _multiplies_out(region: Region) -> bool:
    """Whether a lone `powi` becomes products of its base, or of its reciprocal, in which nothing cancels."""
    if [each.name for each in region.rounded] != ["powi"]:
        return False
    inputs = {region.atoms[each][0] for each in region.all[0] if each in region.atoms}
    inverted: dict[Expression, set[bool]] = {}
    for each in region.all[1]:
        if each in region.atoms:
            if each.constant not in (1, -1) and region.atoms[each][0] not in inputs:
                return False
            inverted[each] = set() if each.constant else {False}
        elif each.name in (ROUNDING | EXTREMA) - {"fmul", "fdiv", "powi"}:
            return False
        else:
            flips = [False, each.name == "fdiv"]
            if each.name == "powi" and each.integer:
                flips[0] = top_bit(each.integer.bits) is TRUE
            inverted[each] = {way ^ flip for arg, flip in zip(each.args, flips, strict=False) for way in inverted[arg]}
    return len(inverted[region.roots[1]]) < 2


def _nests_sums(region: Region) -> bool:
    sums = (each for each in region.target if each.name in SUMS | FUSED)
    return any(inner.name in SUMS | FUSED for each in sums for inner in region.inner(each))


def in_general(region: Region, rules: Rules) -> Needs:
    """The needs of any rewrite that is right over the reals."""
    rounded, root = region.rounded, region.roots[0]
    if _multiplies_out(region):
        return [(rounded[0], MULTIPLYING)]
    identity = IDENTITY._replace(flags=("afn",)) if rules.afn == "algebraic" else IDENTITY
    calls = {each for each in rounded if each.name in FUNCTIONS}
    functions = {each.name for each in region.source + region.target if each.name in FUNCTIONS}
    if rules.contract == "tangents" and functions in _TANGENTS:
        identity = identity._replace(flags=(*identity.flags, "contract"))
    if functions <= {"powi", "ldexp"}:
        identity = IDENTITY  # products and scalings by powers of two are regrouped like any arithmetic
    # An identity covers the arithmetic on its functions' results, or else on their operands. The rest is regrouping.
    beside = {each for each in rounded if each.name in ARITHMETIC and not calls.isdisjoint(region.inner(each))}
    inside = {inner for each in calls for inner in region.inner(each)}
    beside = beside or inside
    if _nests_sums(region):
        identity = REGROUPING
    needs = [
        (each, identity if each in calls or each in beside else REGROUPING)
        for each in rounded
        if not (each is root and each.name == "fptrunc")  # the target rounds to this format too
    ]
    return needs + _on_fusing(region) + (_on_divisions(region) if _trades_a_division(region) else [])


def lacking(region: Region, needs: Needs, outermost: bool) -> Needs:
    """The needs that the source does not meet."""
    if not outermost:
        return [(each, step) for each, step in needs if not _meets(each, step)]
    root = region.roots[0]
    steps = list(dict.fromkeys(step for _, step in needs))
    if root.name in ARITHMETIC | FUNCTIONS:
        outer = [root]
    elif all(_meets(root, step) for step in steps):
        return []
    else:
        outer = list(region.inner(root)) or [root]
    return [(each, step) for each in outer for step in steps if not _meets(each, step)]


def regroups(region: Region, needs: Needs) -> bool:
    """Whether `reassoc` licenses a step, which may then change the sign of a zero."""
    flags = frozenset().union(*(each.flags for each in region.rounded))
    return "reassoc" in flags and any("reassoc" in step.flags for _, step in needs)


def _meets(each: Expression, step: RewriteStep) -> bool:
    return not step.flags or not each.flags.isdisjoint(step.flags)


def fences(region: Region) -> list[Expression]:
    return [each for each in region.source if each.name == FENCE]


def refusal(region: Region, needs: Needs, outermost: bool) -> str:
    """Why the flags do not license the rewrite, or nothing if they do."""
    if blocking := fences(region):
        return f"it is equal over the reals, but no flag licenses a rewrite across the fence {blocking[0].label}"
    if not (missing := lacking(region, needs, outermost)):
        return ""
    each, step = missing[-1]
    flags = " or ".join(f"`{flag}`" for flag in step.flags)
    reason = f"it is equal over the reals, but {step.what} needs {flags}, which {each.label} lacks"
    if not outermost and not lacking(region, needs, outermost=True):
        reason += " (--rewrite-flags outermost would license that step)"
    return reason


def permission(region: Region, needs: Needs) -> list[str]:
    """Each kind of step, with the flag that licenses it."""
    present = frozenset().union(*(each.flags for each in region.source))
    steps = dict.fromkeys(step for _, step in needs)
    return [
        f"{step.what} ({next(flag for flag in step.flags if flag in present)})" if step.flags else step.what
        for step in steps
    ]
