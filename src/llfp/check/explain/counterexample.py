"""From a model to a counterexample that is easy to read: simple inputs, replayed on the interpreter, with the cause."""

from contextlib import suppress

from llfp.check.explain.causes import Explanation
from llfp.check.explain.doubts import Doubts
from llfp.check.explain.traces import argument_terms
from llfp.engines.exact import Model
from llfp.kernel.sides import Sides
from llfp.solver.ladder import Ladder, UndecidedError
from llfp.solver.sampling import simple_floats
from llfp.solver.search import Refutation, can_be_met
from llfp.terms.bits import any_
from llfp.terms.term import CHOICE, Term, variables, walk

_SIMPLIFY_LIMIT = 200_000  # evaluations of a term


def _simpler_values(unknown: Term, value: int) -> list[int]:
    """Candidates for an input, the simplest first, none less simple than its value."""
    f, width = unknown.data.format, unknown.sort
    if f is None:
        plain = [each % (1 << width) for each in (0, 1, 2, 3, -1, 4, 8, -2)]
    else:
        shortened = [value >> cut << cut for cut in range(f.fraction_bits, 0, -max(1, f.precision // 12))]
        plain = [f.encoded(each, width) for each in simple_floats(f)] + shortened
    plain = list(dict.fromkeys(plain))
    return plain[: plain.index(value)] if value in plain else plain


def _without_poison(refutation: Refutation) -> Model | None:
    """If the refutation has a poison input, a model without any, should one be found quickly."""
    unknowns = (each for each in walk([refutation.fails]) if each.op in ("var", "apply"))
    poisons = [each for each in unknowns if each.data.name.partition(":")[0].endswith(" poison")]
    if not refutation.model.holds(any_(poisons)):
        return None
    with suppress(UndecidedError):
        return Ladder.within(0.2, thorough=False).satisfy(refutation.fails & ~any_(poisons))
    return None


def _simplified(refutation: Refutation, model: Model) -> Model:
    """Another model of the failure, with each input in turn as simple as it can be."""
    terms = walk([refutation.fails])
    simple, work = Model(dict(model.values), model.tables), 0
    inputs = [term for term in terms if term.op == "var" and not term.depends & CHOICE]
    for unknown in sorted(inputs, key=lambda each: each.sort) * 2:
        tries = [{unknown: each} for each in _simpler_values(unknown, simple.values.get(unknown, 0))]
        work += len(tries) * len(terms)
        if tries and work <= _SIMPLIFY_LIMIT:
            simple.values.update(simple.first_change_for(terms, tries) or {})
    for symbol in dict.fromkeys(symbol for (symbol, _), value in model.tables.items() if value):
        plainer = Model(simple.values, {key: value for key, value in simple.tables.items() if key[0] != symbol})
        simple = plainer if plainer.holds(refutation.fails) else simple
    return simple


def replay(sides: Sides, refutation: Refutation, ladder: Ladder) -> Explanation:
    """Run both sides again on constants, and refute them afresh. Raises `UndecidedError` if that fails."""
    model = refutation.model
    with suppress(UndecidedError):
        simple = _simplified(refutation, _without_poison(refutation) or model)
        if not can_be_met(refutation.goal, simple, ladder):
            model = simple
    # The inputs that the failure does not depend on are set to 1.0, or 0, which keeps the rest of the trace plain.
    relevant = set(variables([refutation.goal]))
    for term in variables(argument_terms(sides.world)):
        if term not in relevant and (f := term.data.format):
            model.values[term] = f.encoded(f.one, term.sort)
    replayed = sides.replayed(model)
    confirmed = Doubts(replayed).search(ladder).refutation()
    if confirmed is None:
        raise UndecidedError("a counterexample was found, but its replay did not confirm it")
    return Explanation(replayed, confirmed.model)
