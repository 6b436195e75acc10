"""Z3 on conditions over polynomials. A product is an unknown with lemmas, so every query is linear."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import permutations
from typing import Any

from llfp import clock
from llfp.solver.ladder import UndecidedError
from llfp.solver.polynomials import AT_LEAST, CHOICE, FLOOR, ONE, PRODUCT, Atom, Linear, Polynomial, atom_of
from llfp.terms.term import TRUE, Term

_ATTEMPTS = (2, 200_000), (6, 1_000_000), (2, 50_000_000)
"""Z3's solver for arithmetic, and its own count of steps. The older is quicker, and the newer knows divisibility."""
_Node = Term | Atom


def _number(value: int) -> str:
    return str(value) if value >= 0 else f"(- {-value})"


def _name(node: _Node) -> str:
    if isinstance(node, Atom):
        return f"x{node.rank[1]}"
    if node.value is not None:
        return "true" if node is TRUE else "false"
    return f"(not {_name(node.args[0])})" if node.op == "not" else f"b{node.order[1]}"


def _sum(linear: Linear, constant: int = 0) -> str:
    parts = (_name(atom) if times == 1 else f"(* {_number(times)} {_name(atom)})" for atom, times in linear.items)
    return f"(+ {_number(constant)} {' '.join(parts)})" if linear.items else _number(constant)


def _text(p: Polynomial) -> str:
    return _sum(p.linear, p.constant)


def _splits(product: Atom) -> Iterator[tuple[Polynomial, Polynomial]]:
    """Each factor, with the product of the others."""
    for place, factor in enumerate(product.operands):
        others = ONE
        for each in product.operands[:place] + product.operands[place + 1 :]:
            others *= each
        yield factor, others


def _definition(node: _Node) -> tuple[list[_Node], str]:
    """What it is made from, and the commands that define it."""
    name = _name(node)
    if isinstance(node, Term):
        if node.op == AT_LEAST:
            unit, least = node.data
            return [a for a, _ in unit.items], f"(define-fun {name} () Bool (>= {_sum(unit)} {_number(least)}))"
        if node.op in ("not", "const", "var"):
            return list(node.args), f"(declare-const {name} Bool)" * (node.op == "var")
        return list(node.args), f"(define-fun {name} () Bool ({node.op} {' '.join(map(_name, node.args))}))"
    parts: list[_Node] = [atom for each in node.operands for atom, _ in each.linear.items]
    operands = list(map(_text, node.operands))
    if node.kind == CHOICE:
        choice = f"(ite {_name(node.condition)} {' '.join(operands)})"
        return [node.condition, *parts], f"(define-fun {name} () Int {choice})"
    facts = [f"(<= {_number(node.low)} {name} {_number(node.high)})"]
    if node.kind == FLOOR:
        facts.append(f"(<= 0 (- {operands[0]} (* {node.divisor} {name})) {node.divisor - 1})")
    for factor, others in _splits(node) if node.kind == PRODUCT else ():
        x, y = _text(factor), _text(others)
        parts.append(atom_of(others))
        facts += f"(=> (= {x} 0) (= {name} 0))", f"(=> (= {x} 1) (= {name} {y}))"
        facts.append(f"(=> (and (>= {x} 1) (>= {y} 0)) (>= {name} {y}))")
        facts.append(f"(=> (and (>= {x} 1) (<= {y} 0)) (<= {name} {y}))")
    return parts, f"(declare-const {name} Int)(assert (and true {' '.join(facts)}))"


def _monotony(products: list[Atom]) -> Iterator[str]:
    for a, b in permutations(products, 2):
        for (x, y), (other, same) in ((one, two) for one in _splits(a) for two in _splits(b)):
            if y is same:
                first, second, shared = _text(x), _text(other), _text(y)
                yield f"(assert (=> (= {first} {second}) (= {_name(a)} {_name(b)})))"
                grows = f"(<= (+ {_name(a)} {shared}) {_name(b)})"
                yield f"(assert (=> (and (< {first} {second}) (>= {shared} 0)) {grows}))"
                yield f"(assert (=> (= (+ {first} 1) {second}) (= (+ {_name(a)} {shared}) {_name(b)})))"
                grows = f"(<= (+ {_name(a)} {shared} {shared}) {_name(b)})"
                yield f"(assert (=> (and (< (+ {first} 1) {second}) (>= {shared} 0)) {grows}))"


class IntegerSolver:
    def __init__(self, deadline: float) -> None:
        import z3

        self.deadline, self._z3 = deadline, z3
        self._definitions: dict[_Node, tuple[list[_Node], str]] = {}
        self._impossible: dict[frozenset[Term], bool] = {}
        self.misses = Counter[Term]()
        """How often each guess has gone unproved."""
        self._contexts: dict[int, Any] = {}

    def _run(self, query: str, arithmetic: int, effort: int) -> str:
        if (milliseconds := int(1000 * min(self.deadline - clock.now(), 3600))) <= 0:
            raise UndecidedError("timed out")
        options = f"(set-option :timeout {milliseconds})(set-option :rlimit {effort})"
        if arithmetic not in self._contexts:
            self._contexts[arithmetic] = self._z3.Context()
        options = f"(set-option :smt.arith.solver {arithmetic})(set-option :smt.relevancy 0){options}"
        script = f"{options}(push){query}(check-sat)(pop)"
        try:
            return str(self._z3.Z3_eval_smtlib2_string(self._contexts[arithmetic].ref(), script)).strip()
        except self._z3.Z3Exception:  # it was stopped before it had read the query, and is in no known state
            del self._contexts[arithmetic]
            return "unknown"
        finally:
            self._z3.reset_params()  # `set-option` holds for every later solver of the process

    def _script(self, conditions: Iterable[Term]) -> Iterator[str]:
        seen, products = set[_Node](), list[Atom]()
        pending: list[tuple[_Node, bool]] = [(each, False) for each in conditions]
        while pending:
            node, is_ready = pending.pop()
            if is_ready:
                yield self._definitions[node][1]
            elif node not in seen:
                seen.add(node)
                if node not in self._definitions:
                    self._definitions[node] = _definition(node)
                products += [node] if isinstance(node, Atom) and node.kind == PRODUCT else []
                pending += [(node, True), *((each, False) for each in self._definitions[node][0])]
        yield from _monotony(products)

    def is_impossible(self, conditions: list[Term]) -> bool:
        """False only says that no proof was found."""
        if (key := frozenset(conditions)) not in self._impossible:
            query = f"{''.join(self._script(conditions))}(assert (and true {' '.join(map(_name, conditions))}))"
            answers = (self._run(query, *each) for each in _ATTEMPTS)
            self._impossible[key] = next((each for each in answers if each != "unknown"), "") == "unsat"
        return self._impossible[key]
