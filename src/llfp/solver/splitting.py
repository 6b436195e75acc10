"""Ways to split a formula into cases, one of which has a model if it does. Each gives none where it is no use."""

from llfp.engines.smt import MULTIPLYING
from llfp.solver.abstraction import SHIFTING, is_hard
from llfp.solver.simplification import parts_of, simplify
from llfp.terms.bits import all_
from llfp.terms.floats import is_nan
from llfp.terms.term import FALSE, Term, variables, walk


def _is_costly(term: Term) -> bool:
    multiplies = term.op in MULTIPLYING and all(arg.value is None for arg in term.args)
    return multiplies or is_hard(term) or term.op in SHIFTING


def _costly_operands(terms: list[Term]) -> list[Term]:
    """The operands of the operations that have big circuits, and what they are lightly made from."""
    pending = [arg for term in terms if _is_costly(term) for arg in term.args]
    found: dict[Term, None] = {}
    while pending:
        term = pending.pop()
        if term not in found:
            found[term] = None
            if term.op in ("ite", "fneg", "fabs", "flip_zero", "concat", "sext"):
                pending += term.args[term.op in ("ite", "flip_zero") :]
    return list(found)


def _on(atom: Term | None, formula: Term) -> list[Term]:
    return [] if atom is None else [formula & atom, formula & ~atom]


def on_equation(formula: Term) -> list[Term]:
    """On whether an operand equals a constant, for then the operation folds or gets simpler."""
    terms = walk([formula])
    tests = [term for term in terms if term.op == "feq" and term.args[1].value is not None]
    if not tests:
        return []
    operands, settled = set(_costly_operands([term for term in terms if is_hard(term)])), parts_of(formula)
    open_tests = (each for each in tests if each.args[0] in operands and each not in settled and ~each not in settled)
    return _on(next(open_tests, None), formula)


def on_selected_operand(formula: Term) -> list[Term]:
    """On a condition that selects an operand, for then the two sides may turn out to share the operation."""
    operands = _costly_operands(walk([formula]))
    conditions = (each.args[0] if each.op == "ite" else each for each in operands if each.op == "ite" or each.sort == 1)
    return _on(next((each for each in conditions if each.value is None), None), formula)


def on_compared_nans(formula: Term) -> list[Term]:
    """On whether a chain of comparisons meets a NaN, for without one it may be a plain minimum or maximum."""
    compared = dict.fromkeys(arg for term in walk([formula]) if term.op == "flt" for arg in term.args)
    if sum(each.op == "ite" for each in compared) < 2:
        return []
    numbers = all_(~is_nan(each) for each in compared if each.op != "ite")
    cases = _on(numbers, formula)
    return cases if numbers.value is None and simplify(cases[1])[0] is not FALSE else []


def on_disjunction(formula: Term) -> list[Term]:
    """At a disjunction, where that frees a case of some variables: values of the choices of NaN bits, say."""
    parts, count = parts_of(formula), len(variables([formula]))
    for part in parts:
        if part.op == "or" or (part.op == "not" and part.args[0].op == "and"):
            rest = all_(each for each in parts if each is not part)
            options = part.args if part.op == "or" else [~each for each in part.args[0].args]
            cases = [rest & each for each in options]
            if len(cases) <= 8 and any(len(variables([case])) < count for case in cases):
                return cases
    return []
