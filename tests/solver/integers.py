"""The value of a polynomial or a condition at a point, and random ones beside the plain Python that they stand for."""

import operator
from functools import reduce
from itertools import product
from math import inf, prod

from llfp.solver import polynomials
from llfp.solver.facts import Facts
from llfp.solver.integer_smt import IntegerSolver
from llfp.solver.polynomials import AT_LEAST, CHOICE, FLOOR, UNKNOWN, atom_of
from llfp.terms.term import TRUE

_JUNCTIONS = {"and": operator.and_, "or": operator.or_, "xor": operator.xor}


def no_facts():
    return Facts(IntegerSolver(inf))


def value_at(point, p):
    """`point` gives each unknown atom its value."""
    return p.constant + sum(times * _atom_at(point, atom) for atom, times in p.linear.items)


def _atom_at(point, atom):
    if atom.origin:
        quotient, place = atom.origin
        whole, rest = divmod(value_at(point, quotient.operands[0]), quotient.divisor)
        return whole if place else rest - quotient.divisor // 2
    if atom.kind == UNKNOWN:
        return point[atom]
    if atom.kind == CHOICE:
        return value_at(point, atom.operands[not holds_at(point, atom.condition)])
    operands = [value_at(point, each) for each in atom.operands]
    return operands[0] // atom.divisor if atom.kind == FLOOR else prod(operands)


def holds_at(point, condition):
    if condition.value is not None:
        return condition is TRUE
    if condition.op == AT_LEAST:
        return value_at(point, condition.data[0].plus(0)) >= condition.data[1]
    args = [holds_at(point, each) for each in condition.args]
    if condition.op == "ite":
        return args[1] if args[0] else args[2]
    return not args[0] if condition.op == "not" else reduce(_JUNCTIONS[condition.op], args)


class Space:
    """Three small unknowns. What is made of them comes with a list of its values, one for each of `points`."""

    def __init__(self, random):
        polynomials.forget()
        self.random = random
        ranges = [range(low, low + random.randint(3, 7)) for low in (random.randint(-5, 2) for _ in range(3))]
        self.unknowns = [polynomials.unknown(each[0], each[-1], is_data=random.random() < 0.2) for each in ranges]
        self.points = [dict(zip(map(atom_of, self.unknowns), each, strict=True)) for each in product(*ranges)]

    def polynomial(self, depth=3):
        random = self.random
        if not depth:
            x, times, constant = random.choice(self.unknowns), random.choice([1, 1, -1, 2, 0, 4]), random.randint(-3, 3)
            return x * times + constant, [point[atom_of(x)] * times + constant for point in self.points]
        (a, first), (b, second) = self.polynomial(depth - 1), self.polynomial(random.randrange(depth))
        kind = random.choice([operator.add, operator.add, operator.sub, operator.mul, "floor", "remainder", "choice"])
        divisor = random.choice([1, 2, 3, 4, 6])
        if kind == "floor":
            return polynomials.floor(a, divisor), [each // divisor for each in first]
        if kind == "remainder":
            return polynomials.remainder(a, divisor), [each % divisor for each in first]
        if kind == "choice" and random.random() < 0.4:  # a minimum or a maximum, or nearly one
            least, rows = random.randint(-1, 2), zip(first, second, strict=True)
            chosen = polynomials.choose(polynomials.at_least(a - b, least), a, b)
            return chosen, [x if x - y >= least else y for x, y in rows]
        if kind == "choice":
            test, truths = self.condition(depth - 1)
            rows = zip(truths, first, second, strict=True)
            return polynomials.choose(test, a, b), [x if is_true else y for is_true, x, y in rows]
        return kind(a, b), list(map(kind, first, second))

    def condition(self, depth=2):
        """Its bounds are values that occur, so that it is seldom constant."""
        random = self.random
        if depth and random.random() < 0.25:
            (a, first), (b, second) = self.condition(depth - 1), self.condition(depth - 1)
            junction = random.choice(list(_JUNCTIONS.values()))
            return junction(a, b), list(map(junction, first, second))
        p, values = self.polynomial(random.randint(0, depth))
        least, kind = random.choice(values), random.randrange(4)
        if kind == 0:
            return polynomials.is_zero(p - least), [each == least for each in values]
        if kind == 1:
            return ~polynomials.within(p, least, least + 2), [not least <= each <= least + 2 for each in values]
        return polynomials.at_least(p, least), [each >= least for each in values]
