"""The free choices of one side: NaN bits, signs of zero, flushing, fusing, `freeze` and `undef`."""

from llfp.errors import UnsupportedError
from llfp.ieee.formats import Format
from llfp.semantics.state.values import Float, Lane, Lanes, depends_on_undef
from llfp.terms.bits import all_, any_, eq
from llfp.terms.rewriting import substitute_all
from llfp.terms.term import SOURCE_CHOICE, UNDEF, Symbol, Term, constant, stable_hash, variable, variables

# Roles that the search for the source's choices treats specially.
NAN_OPERAND, NAN_QUIET, ANY_VALUE = "nan-operand", "nan-quiet", "any"
UNDEF_USE, SELECTOR_WIDTH = "use", 16
_MOST_UNDEFS = 1000


class Choices:
    def __init__(self, side: int) -> None:
        self.side = side
        self.made: dict[Term, tuple[Term, ...]] = {}
        """Each choice with its context, in order."""
        self.has_undef = False
        self.of_a_wave: set[Term] = set()
        """Those in a value that another lane of a GPU reads, which all lanes must then make alike."""
        self.first_uses: dict[Term, Term] = {}
        """For each choice that was made again at another use of a value, the one that it all started from."""
        self._remade: list[tuple[Term, Term]] = []
        """Each choice that was made again because its context may be undef, and the new one."""

    def make(self, role: str, *context: Term, width: int = 1, f: Format | None = None, undef: bool = False) -> Term:
        """A new choice. Those with the same role and context on the two sides are each other's counterparts."""
        # What is computed from undef is computed anew at each use, choices and all.
        for each in context:
            undef |= each.depends & UNDEF != 0
        return self._make(role, context, width, f, undef)

    def _make(self, role: str, context: tuple[Term, ...], width: int, f: Format | None, undef: bool) -> Term:
        name = f"{'source' if self.side == SOURCE_CHOICE else 'target'}.{role}.{len(self.made)}"
        family = hash((stable_hash(role), *[each.shape for each in context]))
        choice = variable(width, Symbol(name, self.side | (UNDEF if undef else 0), role, f), family)
        self.made[choice] = context
        self.has_undef |= undef
        return choice

    def selectors(self, name: str, count: int) -> list[Term]:
        """For each lane of a set of values, the choice of a member. It is made anew at each use."""
        lanes = (constant(32, stable_hash((name, each))) for each in range(count))
        return [self.make(UNDEF_USE, each, width=SELECTOR_WIDTH, undef=True) for each in lanes]

    def varies_by_itself(self) -> Term:
        """That a choice differs between two uses whose operands do not. Those may be a set of only one value."""
        return any_(~eq(old, new) & all_(map(eq, self.made[old], self.made[new])) for old, new in self._remade)

    def choose_again(self, lanes: Lanes, undef: bool = True, is_copy: bool = False) -> Lanes:
        """The lanes with each `undef` in them chosen anew: for one more use, or once and for all.

        A copy in another lane is a value of its own."""
        if not self.has_undef:
            return lanes
        terms = [term for lane in lanes for each in (lane, *_undef_arm(lane)) for term in each.terms()]
        stale = [each for each in variables(terms, UNDEF) if each in self.made]  # a tied value is the other side's
        if not stale:
            return lanes
        if len(stale) > _MOST_UNDEFS * len(lanes):  # each reuse doubles them
            raise UnsupportedError(f"a value made from more than {_MOST_UNDEFS} uses of undef")
        fresh: dict[Term, Term] = {}
        for old in sorted(stale, key=lambda each: each.order[1]):
            context = tuple(substitute_all(self.made[old], fresh, UNDEF))
            fresh[old] = self._make(old.data.role, context, old.sort, old.data.format, undef)
            if not is_copy:
                self.first_uses[fresh[old]] = self.first_uses.get(old, old)
            if any(each.depends & UNDEF for each in self.made[old]):
                self._remade.append((old, fresh[old]))
        renewed = dict(zip(terms, substitute_all(terms, fresh, UNDEF), strict=True))

        def renew(lane: Lane) -> Lane:
            if not depends_on_undef([lane]):
                return lane
            made = lane.with_terms([renewed[term] for term in lane.terms()])
            for arm in _undef_arm(lane):
                assert isinstance(made, Float) and isinstance(lane, Float) and lane.origin
                other = arm.with_terms([renewed[term] for term in arm.terms()])
                made.origin = lane.origin._replace(operands=(*lane.origin.operands[:2], other))
            return made

        return list(map(renew, lanes))


def _undef_arm(lane: Lane) -> tuple[Lane, ...]:
    """The second arm of a `select`, if all else is fixed. How the first was computed then holds at each use."""
    origin = lane.origin if isinstance(lane, Float) else None
    if origin and origin.name == "select" and not depends_on_undef(list(origin.operands[:2])):
        return origin.operands[2:]
    return ()
