"""From a model to a counterexample that teaches: simple inputs, replayed on the interpreter, with the cause."""

from contextlib import suppress

from llfp.check.explain.causes import Explanation
from llfp.check.explain.doubts import Doubts
from llfp.engines.exact import Model, evaluate_columns
from llfp.kernel.sides import Sides
from llfp.solver.ladder import Ladder, UndecidedError
from llfp.solver.sampling import encoded, simple_floats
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
        plain = [encoded(f, each, width) for each in simple_floats(f)] + shortened
    plain = list(dict.fromkeys(plain))
    return plain[: plain.index(value)] if value in plain else plain


def _without_poison(refutation: Refutation) -> Model | None:
    """A model of the failure whose inputs are real values, if this one's are not and one is quickly found."""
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
    values, work = dict(model.values), 0
    inputs = [term for term in terms if term.op == "var" and not term.depends & CHOICE]
    for unknown in sorted(inputs, key=lambda each: each.sort) * 2:
        tries = _simpler_values(unknown, values.get(unknown, 0))
        work += len(tries) * len(terms)
        if not tries or work > _SIMPLIFY_LIMIT:
            continue

        def column(term: Term, unknown: Term = unknown, tries: list[int] = tries) -> list[int]:
            return tries if term is unknown else [values.get(term, 0)] * len(tries)

        fails = evaluate_columns(terms, len(tries), column, lambda term, _, args: model.call(term, args))
        values[unknown] = next(
            (v for v, hit in zip(tries, fails[refutation.fails], strict=True) if hit), values.get(unknown, 0)
        )
    simple = Model(values, model.tables)
    for symbol in dict.fromkeys(symbol for (symbol, _), value in model.tables.items() if value):
        plainer = Model(values, {key: value for key, value in simple.tables.items() if key[0] != symbol})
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
    for term in variables(term for lanes in sides.world.arguments() for lane in lanes for term in lane.terms()):
        if term not in relevant and (f := term.data.format):
            model.values[term] = encoded(f, f.one, term.sort)
    replayed = sides.replayed(model)
    confirmed = Doubts(replayed).search(ladder).refutation()
    if confirmed is None:
        raise UndecidedError("a counterexample was found, but its replay did not confirm it")
    return Explanation(replayed, confirmed.model)
