"""Random expressions, regrouped or damaged, against exact rational arithmetic."""

from fractions import Fraction
from operator import add, mul, sub, truediv
from random import Random

import pytest
from case import check
from reals.prefix import module

MEANINGS = {"+": add, "-": sub, "*": mul, "/": truediv}
LEAVES = ["x", "y", "z", "w", "3", "5", "0.75"]


def grown(random, size):
    if not size:
        return random.choice(LEAVES)
    left = random.randrange(size)
    return random.choice("++-**/"), grown(random, left), grown(random, size - 1 - left)


def regrouped(random, tree):
    if isinstance(tree, str):
        return tree
    op, a, b = tree[0], regrouped(random, tree[1]), regrouped(random, tree[2])
    if op in "+*" and a[0] == op:
        return op, a[1], (op, b, a[2])
    if op in "*/" and a[0] in "+-":
        return a[0], (op, a[1], b), (op, a[2], b)
    if op == "-" and b[0] in "+-":
        return "-+"[b[0] == "-"], ("-", a, b[1]), b[2]
    return ("*", a, ("/", "1", b)) if op == "/" and random.random() < 0.5 else (op, a, b)


def words(tree):
    return [tree] if isinstance(tree, str) else [word for part in tree for word in words(part)]


def value(tokens, inputs):
    stack = []
    for word in reversed(tokens):
        stack.append(
            MEANINGS[word](stack.pop(), stack.pop()) if word in MEANINGS else inputs.get(word) or Fraction(word)
        )
    return stack[0]


@pytest.mark.parametrize("seed", range(60))
def test_only_what_is_equal_over_the_rationals_is_accepted(seed):
    random = Random(seed)
    tree = grown(random, random.randint(2, 5))
    source, target = words(tree), words(regrouped(random, tree))
    inputs = {name: Fraction(random.getrandbits(40), random.getrandbits(40)) for name in "xyzw"}
    damaged = list(target)
    place = random.randrange(len(damaged))
    damaged[place] = random.choice(list(MEANINGS) if damaged[place] in MEANINGS else LEAVES)
    for candidate in (target, damaged):
        try:
            equal = value(source, inputs) == value(candidate, inputs)
        except ZeroDivisionError:
            continue
        result = check(module(" ".join(source), " ".join(candidate), "reassoc arcp nsz nnan ninf", "double"))
        if candidate is target:
            assert result.verdict in ("allowed", "correct"), result.reason
        assert equal or result.verdict in ("incorrect", "unknown"), result.reason
