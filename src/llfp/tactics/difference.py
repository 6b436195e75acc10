"""A quick look at whether a pair can be bit-exact at all."""

from itertools import islice

from llfp.ieee.formats import NORM
from llfp.kernel.sides import Sides
from llfp.reals.expressions import Plain
from llfp.reals.points import GENERIC, SPREAD, Points
from llfp.semantics.state.values import Float
from llfp.terms.term import SOURCE_CHOICE


def shows_other_numbers(sides: Sides) -> bool:
    """Whether, on one of a few ordinary inputs, the sides show normal numbers of different sizes."""
    plain, points = Plain(sides.target, sides.source), Points(sides.target, sides.source)
    for each in islice(sides.obligations, 8):
        source, target = each.lanes or (None, None)
        if isinstance(source, Float) and isinstance(target, Float):
            a, b, f = plain(source.number), plain(target.number), source.format
            for point in points.rows(GENERIC, SPREAD) if a is not b and not a.depends & SOURCE_CHOICE else ():
                differ = (point[a] ^ point[b]) & ~f.sign_bit and f.classify(point[a]) & NORM
                if differ and point[plain(each.applies & ~source.poison & ~sides.excuse)]:
                    return True
    return False
