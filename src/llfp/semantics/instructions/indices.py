"""The index of a `getelementptr` as a variable and a constant, so that neighbouring elements are a constant apart."""

from llfp.semantics.instructions.integers import overflows
from llfp.semantics.state.values import Int
from llfp.terms import operations
from llfp.terms.bits import concat, equals, extract, mul, offset_of, resize
from llfp.terms.term import FALSE, Term, constant


def _causes(poison: Term) -> set[Term]:
    """Conditions that are false wherever the value is not poison."""
    found, pending = {FALSE}, [poison]
    while pending:
        if (each := pending.pop()) not in found:
            found.add(each)
            pending += each.args if each.op == "or" else ()
    return found


def _is_disjoint(term: Term, causes: set[Term]) -> bool:
    """Whether it is an `or` that adds a constant."""
    if term.op != "or" or term.sort == 1 or (added := term.args[1].value) is None:
        return False
    variable = term.args[0]
    return extract(variable, 0, added.bit_length()).value == 0 or ~equals(variable & term.args[1], 0) in causes


def _exactly(term: Term, signed: bool, causes: set[Term]) -> tuple[Term, int]:
    """With a sum that does not wrap."""
    if term.op in ("add", "or") and (added := term.args[1].value) is not None:
        number = operations.signed(added, term.sort) if signed else added
        wraps = overflows("add", term.args[0], term.args[1], signed)
        if _is_disjoint(term, causes) if term.op == "or" else wraps in causes:
            variable, inner = _exactly(term.args[0], signed, causes)
            return variable, inner + number
    return term, 0


def _modulo(term: Term, causes: set[Term]) -> tuple[Term, int]:
    """With a sum that may wrap."""
    if term.value is not None:
        return constant(term.sort, 0), term.value
    if term.op == "sext" or (term.op == "concat" and term.args[0].value == 0):
        variable, added = _exactly(term.args[-1], term.op == "sext", causes)
        return resize(variable, term.sort, signed=term.op == "sext"), added
    if term.op == "concat" and term.args[1].value is not None:  # a shift, perhaps with bits set below it
        high, low = term.args
        variable, added = _modulo(high, causes)
        return concat(variable, constant(low.sort, 0)), (added << low.sort) + (low.value or 0)
    if term.op == "extract" and not term.data:
        variable, added = _modulo(term.args[0], causes)
        return extract(variable, 0, term.sort), added
    if term.op == "mul" and (factor := term.args[1].value) is not None:
        variable, added = _modulo(term.args[0], causes)
        return mul(variable, term.args[1]), added * factor
    variable, added = (term.args[0], term.args[1].value or 0) if _is_disjoint(term, causes) else offset_of(term)
    if variable is term:
        return term, 0
    variable, inner = _modulo(variable, causes)
    return variable, inner + added


def split_index(index: Int, width: int) -> tuple[Term, int]:
    """Two parts whose sum is the index in `width` bits, unless it is poison."""
    count = resize(index.bits, width, signed=True)
    return _modulo(count, _causes(index.poison) if count.value is None else set())
