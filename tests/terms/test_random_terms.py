"""Normal forms, classes and circuits of random expressions, against direct evaluation."""

from random import Random

import pytest
from ieee.samples import tiny
from terms.expressions import Expression, Generator, Table

from llfp.engines.circuits import lower
from llfp.ieee.formats import BFLOAT, DOUBLE, DOUBLE_DOUBLE, FLOAT, HALF, QUAD, X87
from llfp.terms import bits
from llfp.terms.operations import EXPONENT_WIDTH
from llfp.terms.rewriting import substitute
from llfp.terms.term import TRUE, constant, forget, variables, walk

FAMILIES = [
    (tiny(2, 2), tiny(2, 6), tiny(4, 6)),
    (tiny(3, 2), tiny(3, 6), tiny(5, 12)),
    (tiny(3, 3), tiny(3, 8), tiny(4, 2)),
    (tiny(2, 4), tiny(4, 3), tiny(6, 10)),
    (tiny(4, 3), tiny(4, 5), tiny(6, 8)),
    (HALF, BFLOAT, FLOAT),
    (HALF, DOUBLE, X87),
    (DOUBLE, DOUBLE_DOUBLE, QUAD),
]


def generator_and_sorts(formats, seed):
    generator = Generator(Random(f"{formats}{seed}"), formats)
    return generator, [*formats, *formats, 1, 1, 1, 3, 5, 8, EXPONENT_WIDTH]


@pytest.mark.parametrize("formats", FAMILIES, ids=str)
def test_normal_forms_keep_their_meaning(formats, seed=0):
    generator, sorts = generator_and_sorts(formats, seed)
    for sort in sorts * 150:
        generator.fresh(sort, generator.random.randint(2, 4))
    forget()


@pytest.mark.parametrize("formats", FAMILIES, ids=str)
def test_lowering_keeps_the_meaning(formats, seed=1):
    generator, sorts = generator_and_sorts(formats, seed)
    for sort in sorts * 12:
        expression = generator.fresh(sort, 3)
        term = expression.term if isinstance(sort, int) else generator.table.build("to_bits", expression).term
        lowered = lower([term])
        generator.table.check(expression, *lowered)
        assert lower(lowered) == lowered
    forget()


@pytest.mark.parametrize("lowered", [False, True])
def test_substituting_every_input_gives_the_value(lowered):
    generator, _ = generator_and_sorts(FAMILIES[1], 2)
    for _ in range(150):
        expression = generator.fresh(1, 4)
        term = lower([expression.term])[0] if lowered else expression.term
        values = {each: constant(each.sort, generator.table.columns[each][0]) for each in variables([term])}
        assert substitute(term, values).value == expression.values[0], expression.text


def test_terms_stay_right_when_the_table_is_emptied():
    generator, sorts = generator_and_sorts(FAMILIES[0], 3)
    for sort in sorts * 100:
        generator.of(sort, 2)
        if generator.random.random() < 0.3:
            forget()


def test_a_held_constant_stays_the_only_one_of_its_value():
    held = constant(FLOAT, FLOAT.nan | 1), constant(8, -1)
    forget()
    assert (constant(FLOAT, FLOAT.nan), constant(8, 255), constant(1, True)) == (*held, TRUE)


def test_a_walk_lists_each_subterm_once_and_operands_first():
    generator, sorts = generator_and_sorts(FAMILIES[0], 4)
    roots = [generator.of(sort, 4).term for sort in sorts * 3]
    place = {term: at for at, term in enumerate(walk(roots))}
    assert list(place) == walk(roots) and set(roots) <= set(place)
    assert all(place[arg] < at for term, at in place.items() for arg in term.args)


@pytest.mark.parametrize("seed", range(20))
def test_growing_disjunctions_keep_their_meaning(seed):
    """They grow as poison does along branches, past the width at which they stop being flattened."""
    random, names = Random(seed), [f"b{i}" for i in range(40)]
    # Few bits are set in a row, or every wide disjunction would be true in all of them.
    table = Table(dict.fromkeys(names, 1), [[int(random.random() < 0.08) for _ in names] for _ in range(200)])
    leaves = list(table.inputs.values())
    made = leaves[:1]
    for _ in range(120):
        condition, b = random.choice(leaves), made[-1] if random.random() < 0.9 else random.choice(made)
        a = table.build("or", b, random.choice(leaves))._replace(text="a")
        a, b = random.sample([a, b if random.random() < 0.95 else random.choice(made)], 2)
        values = [x if c else y for c, x, y in zip(condition.values, a.values, b.values, strict=True)]
        chosen = Expression(bits.factored_ite(condition.term, a.term, b.term), values, "the choice")
        table.check(chosen, chosen.term)
        table.build("or", chosen, random.choice(made))
        made.append(chosen)
