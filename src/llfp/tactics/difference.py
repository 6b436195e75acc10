"""A quick look at whether a pair can be bit-exact at all."""

from itertools import islice

from llfp.ieee.formats import NORM
from llfp.kernel.sides import Sides
from llfp.reals.expressions import Plain
from llfp.reals.points import GENERIC, SPREAD, Points
from llfp.semantics.state.values import Float
from llfp.terms.term import SOURCE_CHOICE, UNDEF

_MANY_STEPS, _COMPARED, _NEAR_ULPS = 24, 24, 16


def _rounds_otherwise(sides: Sides, plain: Plain, points: Points) -> bool:
    """Whether one of the first values that only the target has is nearly, but not quite, one of the source's.

    Later steps may hide that on most inputs, but then a long pair is seldom exact, and hard to prove so."""
    runs = sides.source.trace.steps, sides.target.trace.steps
    if len(runs[0]) < _MANY_STEPS or sides.source.choices.has_undef:
        return False
    ours, theirs = (
        dict.fromkeys(plain(lane.number) for step in steps for lane in step.lanes if isinstance(lane, Float))
        for steps in runs
    )
    lost, new = ([*islice((e for e in a if e not in b), _COMPARED)] for a, b in ((ours, theirs), (theirs, ours)))
    for point in points.rows(GENERIC) if lost and new else ():
        for term in (each for each in new if each.args and each.sort.classify(point[each]) & NORM):
            size = ~term.sort.sign_bit
            gaps = [abs((point[term] & size) - (point[each] & size)) for each in lost if each.sort is term.sort]
            if 0 < min(gaps, default=0) <= _NEAR_ULPS:
                return True
    return False


def shows_other_numbers(sides: Sides) -> bool:
    """Whether, on one of a few ordinary inputs, the sides show or compute normal numbers of different sizes."""
    plain, points = Plain(sides.target, sides.source), Points(sides.target, sides.source)
    if _rounds_otherwise(sides, plain, points):
        return True
    for each in islice(sides.obligations, 8):
        source, target = each.lanes or (None, None)
        if isinstance(source, Float) and isinstance(target, Float) and not source.number.depends & UNDEF:
            a, b, f = plain(source.number), plain(target.number), source.format
            for point in points.rows(GENERIC, SPREAD) if a is not b and not a.depends & SOURCE_CHOICE else ():
                differ = (point[a] ^ point[b]) & ~f.sign_bit and f.classify(point[a]) & NORM
                if differ and point[plain(each.applies & ~source.poison & ~sides.excuse)]:
                    return True
    return False
