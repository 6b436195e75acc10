"""Whether a proof for one lane of a GPU lets the source choose what no wave could."""

from collections import defaultdict
from collections.abc import Iterator

from llfp.kernel.sides import Sides
from llfp.solver.search import Search
from llfp.terms.rewriting import substitute
from llfp.terms.term import CHOICE, TRUE, Term, walk


def divergent_choices(sides: Sides, search: Search) -> Iterator[str]:
    """All lanes read one value, so a choice in it may not follow the inputs of the lane that is run."""
    if not (shared := sides.source.choices.of_a_wave):
        return
    from llfp.semantics.targets.amdgpu.waves import DIFFER, is_chosen_alike, is_uniform  # few pairs need the target

    guesses, differing = defaultdict[Term, set[Term]](set), {sides.world.response(DIFFER, 1, role="rare"): TRUE}
    for choice, term in search.guesses():
        if choice in shared:
            guesses[choice].add(substitute(term, differing))
    # Which of several guesses holds may depend on any input.
    followed = [term for each in guesses.values() for term in each]
    unknowns = (each for each in walk(followed) if each.op in ("var", "apply"))
    if any(len(each) > 1 for each in guesses.values()) or not all(
        is_chosen_alike(each) if each.op == "var" and each.depends & CHOICE else is_uniform(each) for each in unknowns
    ):
        yield "the source's choice in a value that all lanes read may have to differ from lane to lane"
