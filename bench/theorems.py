"""Prove, in `half` or `float`, the facts and theorems that the solver assumes.

Each statement is made by the code that the solver calls, lowered to circuits, and given to an SMT solver or to the
native sweep. The exit status is 0 if all are proved, 1 if one is refuted or never applies, and 3 if time ran out.
"""

import argparse
import re
import sys
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from itertools import product
from random import Random

from llfp import clock
from llfp.engines import native, smt
from llfp.engines.circuits import lower
from llfp.engines.exact import Model
from llfp.ieee.formats import ALL, BFLOAT, DOUBLE, FLOAT, FORMATS, HALF, NAN, NORM, POSITIVE, QUAD, SUB, Format, wider
from llfp.ieee.rounding import DOWNWARD, MODE_NAMES, MODES, NEAREST, TOWARD_ZERO, UPWARD
from llfp.solver.abstraction import shortcuts
from llfp.solver.exact_products import by_a_scaled_one, fused_exactly, same_product, undone, with_no_residue
from llfp.solver.lemmas import FACTS, agrees_with_scaling, congruence
from llfp.solver.monotony import Landmarks, range_lemma
from llfp.solver.theorems import ON_ONE, ON_TWO, compared_as_integers, same_in_a_narrow_format, with_whole_operand
from llfp.terms import floats
from llfp.terms.bits import all_, any_, concat, eq, has_class, ite, node, plus, resize, ult
from llfp.terms.classes import result_classes
from llfp.terms.floats import abs_, at_most, is_negative, less, neg
from llfp.terms.rewriting import rebuild
from llfp.terms.term import TRUE, Symbol, constant, intern, variable, variables, walk

MODE, OTHER_MODE = (variable(floats.MODE_WIDTH, Symbol(name)) for name in ("mode", "other mode"))
RNE, RTZ = floats.mode(NEAREST), floats.mode(TOWARD_ZERO)
ARITY = {"fadd": 2, "fmul": 2, "fdiv": 2, "fsqrt": 1, "fma": 3, "frem": 2}
ROUNDED = [op for op in FACTS if op != "frem"]
BARE = ()
"""The data of a node that the constructors did not make, which keeps it apart from theirs."""
PROVED, REFUTED, VACUOUS, UNFINISHED = "proved", "REFUTED", "VACUOUS", "not finished"


def bits(width, name):
    return variable(width, Symbol(name))


def inputs(f, names):
    return [floats.from_bits(f, bits(f.width, name)) for name in names]


def bare(op, *args, sort=None):
    """The operation with no rule applied, and with nothing known of its class."""
    term = intern(op, sort or next(each.sort for each in args if each.classes), args, BARE)
    term.classes = 0 if isinstance(term.sort, int) else ALL
    return term


def normal(term):
    """What the constructors make of bare operations."""
    return rebuild(intern(term.op, term.sort, (), BARE), [*map(normal, term.args)]) if term.data is BARE else term


def built(op, *args, sort=None):
    return normal(bare(op, *args, sort=sort))


def modes_of(op):
    return (RNE, RTZ) if op == "frem" else (MODE,)


def scaled(mode, x, n):
    return floats.scale(mode, x, constant(32, n))


def some(f, numbers):
    """All the numbers in `half`; the ends and the middle of them in a wider format."""
    middle = numbers.index(min(numbers, key=abs))
    return numbers if f is HALF else sorted({numbers[0], *numbers[max(0, middle - 1) : middle + 2], numbers[-1]})


def about(op, facts):
    return [(f"{op}: {name}", premise, conclusion) for name, premise, conclusion in facts]


def on_one(*terms):
    for term in terms:
        term = term.args[-1] if term.op in ("fneg", "fabs", "flip_zero") else term
        yield from about(term.op, ON_ONE[term.op](term)) if term.op in ON_ONE else ()


def on_two(a, b, *names):
    return about(a.op, (fact for theorem in ON_TWO for fact in theorem(a, b) if fact[0] in names))


def single_operations(f):
    for op in FACTS:
        for mode in modes_of(op):
            r = bare(op, mode, *inputs(f, "xyz"[: ARITY[op]]))
            yield from about(op, FACTS[op](r, *r.args))


def symmetries(f):
    """Equal keys mean equal magnitudes, the first two perhaps swapped. Each order is then a case of its own."""

    def operation(op, mode, signs, sizes):
        operands = zip(signs, sizes[: ARITY[op]], strict=False)
        return bare(op, mode, *(floats.from_bits(f, concat(bits(1, s), bits(f.width - 1, m))) for s, m in operands))

    for op in FACTS:
        orders = ("xyz", "yxz") if op in ("fadd", "fmul", "fma") else ("xyz",)
        for mode, other in product((RNE, RTZ), repeat=2) if op == "frem" else [(MODE, OTHER_MODE)]:
            a, anything = operation(op, mode, "abc", "xyz"), operation(op, other, "def", "uvw")
            cases = [operation(op, other, "def", order) for order in orders]
            covered = any_(all_(map(eq, map(abs_, anything.args[1:]), map(abs_, b.args[1:]))) for b in cases)
            yield from about(op, ((name, keys, covered) for name, keys, _ in congruence(a, anything, a, anything)))
            for b in cases:
                yield from about(op, congruence(a, b, a, b))


def scalings(f):
    x, y, z = inputs(f, "xyz")
    for op, n in product(("fadd", "fmul", "fdiv"), some(f, range(f.least_exponent, 1 - f.least_exponent))):
        r = bare(op, MODE, x, y)
        yield from about(op, agrees_with_scaling(r, r, bare("scale", OTHER_MODE, z, constant(32, n))))


def equal_operands(f):
    def operations(mode, x, wide, n):
        yield from (bare("scale", mode, x, n), bare("convert", mode, wide, sort=f), bare("fround", mode, x))
        yield from (bare("from_int", mode, n, sort=f), bare("to_int", x, sort=32), bare("exponent", x, sort=32))

    ours = operations(MODE, *inputs(f, "x"), *inputs(wider(f), "u"), bits(8, "m"))
    theirs = operations(OTHER_MODE, *inputs(f, "y"), *inputs(wider(f), "v"), bits(32, "n"))
    for a, b in zip(ours, theirs, strict=True):
        yield from about(a.op, shortcuts([a, b]))


def next_magnitude(x):
    return floats.from_bits(x.sort, plus(x.args[0], 1))


def neighbours(f, op, move):
    """Pairs of operations that differ in one operand alone."""
    operands = inputs(f, "xyz"[: ARITY[op]])
    for place, x in enumerate(operands):
        moved = [*operands[:place], move(x), *operands[place + 1 :]]
        yield place, bare(op, MODE, *operands), bare(op, MODE, *moved)


def ranges(f):
    """Every range lemma follows from `corners`: while the signs stay, each operand moves the result one way."""
    random = Random(0)
    for op in ROUNDED:
        for place, a, b in neighbours(f, op, next_magnitude) if op != "fma" else ():
            signs = [is_negative(each) for each in a.args[1:]]
            falls = signs[place] if op in ("fadd", "fsqrt") or place == 2 else signs[0] ^ signs[1]
            falls = ~falls if (op, place) == ("fdiv", 1) else falls
            inside = all_(has_class(each, NORM | SUB) for each in (*a.args[1:], *b.args[1:]))
            yield f"{op}: corners", inside, ite(falls, ~less(a, b), ~less(b, a))
        for mode in MODES:
            values = [random.randrange(1, f.infinity) | random.choice((0, f.sign_bit)) for _ in range(ARITY[op])]
            values = [each & ~f.sign_bit for each in values] if op == "fsqrt" else values
            r = bare(op, MODE, *inputs(f, "x"), *(constant(f, each) for each in values[1:]))
            yield from about(op, range_lemma(r, r, [mode, *values], Landmarks(walk([r]))))
    # The exact x * y + z is monotonic, and this format holds it. What is left to prove is that rounding keeps order.
    low, high = inputs(Format("exact", f.exponent_bits + 2, 2 * (f.max_exponent - f.least_exponent) + 3), "uv")
    yield "fma: corners", at_most(low, high), at_most(*(bare("convert", MODE, each, sort=f) for each in (low, high)))


def pairs(f):
    """Monotony is proved one step at a time. Such steps join any two results, around the points that give NaN."""
    x, y = inputs(f, "xy")
    for op in ROUNDED:
        for _, a, b in (*neighbours(f, op, next_magnitude), *neighbours(f, op, neg)):
            yield from on_two(a, b, "monotonic")
        operands = inputs(f, "xyz"[: ARITY[op]])
        for mode in (DOWNWARD, UPWARD):
            yield from on_two(bare(op, floats.mode(mode), *operands), bare(op, MODE, *operands), "adjacent")
    yield from on_two(bare("fadd", MODE, x, y), bare("fadd", OTHER_MODE, x, y), "exact in any mode")
    for op, m, n in (("fmul", 1, -1), ("fmul", 2, 0), ("fdiv", -1, -1), ("fdiv", 0, 2), ("fsqrt", 2, 0)):
        a = built(op, MODE, *[scaled(MODE, x, m), scaled(MODE, y, n)][: ARITY[op]])
        yield from on_two(a, built(op, MODE, *[x, y][: ARITY[op]]), "same significands", "scaled significands")


def exact_results(f):
    x, y = inputs(f, "xy")
    total = floats.add(OTHER_MODE, x, y)
    yield from on_one(bare("fadd", MODE, total, neg(y)), bare("fadd", MODE, neg(total), y))
    for n, sign in product(some(f, range(1, f.precision + 1)), (x, neg(x))):
        yield from on_one(bare("fadd", MODE, scaled(OTHER_MODE, x, n), sign))
    for n in (-1, 1):
        yield from on_one(floats.fma(MODE, x, floats.number(f, 1, n), y))
    yield from on_one(floats.sqrt(MODE, floats.multiply(OTHER_MODE, x, x)))


def exact_products(f):
    """One factor at a time is a constant where there are three, which keeps each instance within a sweep."""
    x, y = inputs(f, "xy")
    three, times, over = floats.number(f, 3), partial(floats.multiply, MODE), partial(floats.divide, MODE)
    found = [same_product(over(x, y), times(x, over(floats.number(f, 1), y)), True)]
    found += [same_product(op(op(x, y), three), op(x, times(y, three)), True) for op in (times, over)]
    found += [undone(over(times(x, y), y), True), undone(times(over(x, y), y), True)]
    found += [fused_exactly(floats.fma(MODE, x, y, three), times(x, y), True)]
    found += [with_no_residue(floats.fma(MODE, x, y, floats.number(f, -1)))]
    found += [by_a_scaled_one(times(x, floats.scale(RNE, floats.number(f, 1), bits(9, "k"))))]
    whole, n = floats.to_int(x, 8), floats.from_int(RNE, bits(8, "n"), f)
    found += [with_whole_operand(op(MODE, n, x), whole) for op in (floats.add, floats.multiply)]
    found += [compared_as_integers(test, whole) for test in (less(n, x), less(x, n), floats.equal(x, n))]
    yield from about("exact", (fact for facts in found for fact in facts))


def widened(f):
    """The operands are of `f`, and the arithmetic is in a wider format."""
    x, y = (floats.convert(RNE, each, wider(f)) for each in inputs(f, "xy"))
    yield from on_one(floats.fma(MODE, x, y, *inputs(wider(f), "z")))
    yield from on_one(floats.divide(MODE, floats.multiply(MODE, x, y), y))
    yield from on_one(floats.sqrt(MODE, floats.multiply(MODE, x, x)))
    for op in ROUNDED:
        operands = inputs(f, "xyz"[: ARITY[op]])
        wide = built(op, MODE, *(floats.convert(RNE, each, DOUBLE if op == "fma" else wider(f)) for each in operands))
        for name, premise, conclusion in same_in_a_narrow_format(built(op, MODE, *operands), wide):
            yield f"{op}: {name}", premise, fused_twice(f, wide.sort) if op == "fma" else conclusion


def fused_twice(f, wide):
    """Double rounding of `fma`, with any number of twice the digits for the product. In `QUAD` the sum is exact."""
    assert f is HALF
    terms = *inputs(Format("product", f.exponent_bits + 2, 2 * f.precision), "p"), *inputs(f, "z")
    sums = (bare("fadd", MODE, *(bare("convert", RNE, each, sort=to) for each in terms)) for to in (wide, QUAD))
    return eq(*(bare("convert", MODE, each, sort=f) for each in sums))


def integers(f):
    for width, signed in product((f.precision - 1, f.precision), (True, False)):
        x, y = (floats.from_int(RNE, resize(bits(width - (not signed), name), width), f) for name in "mn")
        yield from on_one(floats.divide(MODE, x, y), floats.remainder(RTZ, x, y))
    [x] = inputs(f, "x")
    for width in (1, 8, 16, 32, 64):
        unsigned = resize(resize(floats.to_int(x, width + 1), width), width + 1)
        yield from on_one(*(floats.from_int(MODE, n, f) for n in (floats.to_int(x, width), unsigned)))
    for n in some(f, range(f.least_exponent, f.max_exponent + 1)):
        yield from on_one(floats.remainder(RTZ, x, floats.number(f, 1, n)))
    for a, b in ((6, 3), (360, 5), (7, 7), (96, 32)):
        yield from on_one(floats.remainder(RTZ, floats.remainder(RTZ, x, floats.number(f, a)), floats.number(f, b)))


def classes(f):
    """The transfer function of each operation, from each class of each operand."""
    x, y = inputs(f, "xy")
    terms = [bare(op, mode, x, each) for op in FACTS if ARITY[op] == 2 for mode in modes_of(op) for each in (x, y)]
    terms += [bare("fsqrt", MODE, x), bare("fround", MODE, x), bare("fneg", x), bare("fabs", x)]
    terms += [bare("convert", MODE, x, sort=wider(f)), bare("convert", MODE, *inputs(wider(f), "w"), sort=f)]
    terms += [bare("scale", MODE, x, n) for n in (bits(32, "n"), constant(32, -1), constant(32, f.precision))]
    terms += [bare("from_int", MODE, bits(width, "n"), sort=f) for width in (1, 8, 32)]
    for term in [*terms, bare("flip_zero", bits(1, "flip"), x)]:
        operands, claims = list(dict.fromkeys(each for each in term.args if each.classes)), []
        for masks in product([ALL, NAN, *(1 << bit for bit in range(2, 10))], repeat=len(operands)):
            given = dict(zip(operands, masks, strict=True))
            result = result_classes(term, [given.get(each, 0) for each in term.args])
            claims.append(~all_(map(has_class, operands, masks)) | intern("class", 1, (term,), result))
        yield f"{term.op}: classes", TRUE, all_(claims)


def rules(f):
    """An operation equals its normal form, on operands of the shapes that the constructors look for."""
    x, y, z = inputs(f, "xyz")
    minus, size = ([bare(op, each) for each in (x, y)] for op in ("fneg", "fabs"))
    flipped = [bare("flip_zero", bits(1, name), each) for name, each in (("a", x), ("b", y))]
    whole = [bare("from_int", MODE, bits(width, name), sort=f) for name, width in (("m", 8), ("n", 6))]
    wide = [bare("convert", RNE, each, sort=wider(f)) for each in (x, y)]
    numbers = [floats.number(f, *each) for each in ((0,), (1,), (-1,), (1, 1), (1, f.least_exponent))]
    numbers += [neg(numbers[0]), floats.infinity(f)]
    both = [minus, size, flipped, whole, (minus[0], y), (x, x), (size[0],) * 2, *((x, each) for each in numbers)]
    terms = [bare(op, mode, *pair) for op in FACTS if ARITY[op] == 2 for mode in modes_of(op) for pair in both]
    terms += [bare("fadd", RNE, *whole), bare("fadd", RNE, bare("fmul", RNE, x, floats.number(f, 3)), x)]
    terms += [bare("fadd", RNE, bare("scale", RNE, x, constant(32, n)), x) for n in some(f, range(1, f.precision + 1))]
    terms += [bare("fma", MODE, *pair, z) for pair in both] + [bare("fma", MODE, x, y, numbers[n]) for n in (0, -2)]
    terms += [
        bare(op, *pair, sort=1) for op in ("flt", "feq") for pair in (*both, wide, *(each[::-1] for each in both))
    ]
    for a in (minus[0], size[0], flipped[0], whole[0], wide[0], bare("fround", OTHER_MODE, x)):
        terms += [bare(op, mode, a) for op in ("fsqrt", "fround") for mode in (MODE, RNE)]
        terms += [bare("convert", MODE, a, sort=to) for to in (HALF, BFLOAT, DOUBLE) if to is not a.sort]
        for mask in (NAN, SUB, NAN | NORM | SUB, POSITIVE):
            tests = intern("class", 1, (a,), mask), has_class(normal(a), mask)
            yield "class: normal form", TRUE, intern("eq", 1, tests)
        terms += [bare("scale", MODE, a, bits(8, "k")), bare("to_int", a, sort=16), bare("exponent", a, sort=32)]
    terms += [bare("scale", MODE, bare("scale", MODE, x, resize(bits(6, "j"), 8)), resize(bits(6, "k"), 8))]
    for term in terms:
        yield f"{term.op}: normal form", TRUE, intern("eq", 1, (term, normal(term)))


FAMILIES = (
    single_operations, symmetries, scalings, equal_operands, ranges, pairs, exact_results, exact_products, widened,
    integers, classes, rules,
)  # fmt: skip
"""Each yields names, premises and conclusions. A name that comes again gains an instance."""


@cache
def statements(f):
    """For each name, the premise and the conclusion of each of its instances."""
    found = defaultdict(dict)
    for family in FAMILIES:
        for name, premise, conclusion in family(f):
            found[name][premise, conclusion] = None
    return {name: list(instances) for name, instances in found.items()}


def in_double(op, f, mode, *operands):
    """The operation in any mode, from the processor's `double` to nearest, or None where that would not be exact.

    Sums of halves and products of floats need no rounding in it. A quotient or root of floats that is not a number of
    25 bits is further than 2**-52 of itself from any, so `double` does not move it onto or past a rounding boundary.
    """
    sources = [each.args[1] if each.op == "convert" and f.holds(each.args[1].sort) else each for each in operands]
    if not FLOAT.holds(f) or (op == "fadd" and not all(HALF.holds(each.sort) for each in sources)):
        return None
    wide = [bare("convert", RNE, each, sort=DOUBLE) for each in sources]
    if op == "fadd" and mode.value == DOWNWARD:  # the one mode in which a sum cancels to -0
        return bare("convert", mode, bare("fneg", bare(op, RNE, *(bare("fneg", each) for each in wide))), sort=f)
    return bare("convert", mode, bare(op, RNE, *wide), sort=f)


def for_sweep(formula):
    """The disjunction of the formula over its modes, in arithmetic that the processor has. No rule is applied."""
    cases = []
    for values in mode_values(formula):
        done = {mode: floats.mode(value) for mode, value in values.items()}
        for term in walk([formula], known=values):
            args = tuple(done[each] for each in term.args)
            new = in_double(term.op, term.sort, *args) if term.op in ("fadd", "fmul", "fdiv", "fsqrt") else None
            if new is None:
                new = node(term.op, term.sort, args, term.data) if args else term
                new.classes = new.classes or term.classes
            done[term] = new
        cases.append(done[formula])
    return any_(cases)


def mode_values(formula):
    modes = [each for each in variables([formula]) if each in (MODE, OTHER_MODE)]
    return [dict(zip(modes, values, strict=True)) for values in product(MODES, repeat=len(modes))]


def by_solver(formula, deadline):
    valid = all_(ult(mode, floats.mode(len(MODES))) for mode in (MODE, OTHER_MODE))
    return smt.solve(*lower([formula & valid]), deadline)


def by_sweep(formula, deadline):
    return native.sweep(for_sweep(formula), deadline)


def search(formulas, deadline, engines):
    """A model of one of the formulas, or None. Adds to `engines` those that settled one."""
    left = []
    for formula in formulas:
        cost = native.sweep_seconds(for_sweep(formula))
        if cost < 0.5:
            engine, until = by_sweep, deadline
        elif cost < 2 * (deadline - clock.now()):
            # A solver is quick on sums. On products it is quick or hopeless.
            multiplies = any(each.op in FACTS and each.op != "fadd" for each in walk([formula]))
            engine, until = by_solver, min(deadline, clock.now() + (0.5 if multiplies else cost))
        else:
            engine, until = by_solver, deadline
        try:
            model = engine(formula, until)
        except TimeoutError:
            if until == deadline:
                raise
            left.append(formula)
            continue
        engines.add(engine)
        if model:
            return model
    # Instances share most of their arithmetic, so one sweep of all is the cheaper.
    for formula in [any_(left)] if left and native.can_sweep(for_sweep(any_(left))) else left:
        engines.add(by_sweep)
        if model := by_sweep(formula, deadline):
            return model
    return None


def confirmed(model, formulas):
    """The input as text, once the exact engine agrees that a formula holds on it. A sweep leaves the modes open."""
    for formula in formulas:
        for modes in mode_values(formula):
            if (whole := Model(model.values | modes)).holds(formula):
                values = {each.data.name: whole.values.get(each, 0) for each in variables([formula])}
                shown = {name: MODE_NAMES[value] if "mode" in name else hex(value) for name, value in values.items()}
                return ", ".join(f"{name} = {value}" for name, value in sorted(shown.items()))
    raise RuntimeError(f"the exact engine does not confirm {model}")


def prove(instances, seconds):
    """The outcome, and the engines that gave it or the input that refutes an instance."""
    deadline, engines = clock.now() + seconds, set()
    premises = [premise for premise, _ in instances]
    failures = [premise & ~conclusion for premise, conclusion in instances]
    try:
        if not (example := next(filter(None, (by_solver(each, deadline) for each in premises)), None)):
            return VACUOUS, "no premise can hold"
        confirmed(example, premises)
        if model := search(failures, deadline, engines):
            return REFUTED, confirmed(model, failures)
    except TimeoutError:
        return UNFINISHED, ""
    return PROVED, " and ".join(sorted(each.__name__.removeprefix("by_") for each in engines))


def prove_named(f, seconds, name):
    instances, start = statements(f)[name], clock.now()
    return *prove(instances, seconds), clock.now() - start


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--format", choices=("half", "float"), default="half")
    parser.add_argument("--match", default="", metavar="REGEX", help="only statements of such a name")
    parser.add_argument("--timeout", type=float, default=300, help="most processor seconds for one statement (300)")
    parser.add_argument("--jobs", type=int, default=1, help="processes (1)")
    arguments = parser.parse_args(argv)
    f = FORMATS[arguments.format]
    try:
        names = sorted(filter(re.compile(arguments.match).search, statements(f)))
    except re.error as error:
        parser.error(f"--match: {error}")
    if not names or arguments.jobs < 1:
        parser.error("--jobs must be at least 1" if names else "no statement has such a name")
    counts, total = Counter(), 0
    with ProcessPoolExecutor(arguments.jobs) as pool:
        results = (pool.map if arguments.jobs > 1 else map)(partial(prove_named, f, arguments.timeout), names)
        print(f"{'statement':28} {'instances':>9} {'seconds':>8}  outcome")
        for name, (outcome, detail, seconds) in zip(names, results, strict=True):
            counts[outcome] += 1
            total += seconds
            shown = f"{outcome} ({detail})" if detail else outcome
            print(f"{name:28} {len(statements(f)[name]):9} {seconds:8.1f}  {shown}", flush=True)
    print(f"{f}: {', '.join(f'{count} {outcome}' for outcome, count in counts.most_common())}; {total:.0f} s")
    return 1 if counts[REFUTED] or counts[VACUOUS] else 3 if counts[UNFINISHED] else 0


if __name__ == "__main__":
    sys.exit(main())
