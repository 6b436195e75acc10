"""Z3 on conditions over polynomials. A product is an unknown with lemmas, so every query is linear."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import permutations
from typing import Any, NamedTuple

from llfp import clock
from llfp.solver.ladder import UndecidedError
from llfp.solver.points import Point
from llfp.solver.polynomials import AT_LEAST, CHOICE, FLOOR, ONE, PRODUCT, Atom, Linear, Polynomial, atom_of, hard_atoms
from llfp.terms.term import TRUE, Term

Effort = tuple[tuple[int, int], ...]
"""Attempts, each with Z3's solver for arithmetic and its own count of steps. The older is quicker, and the newer knows
divisibility."""
GUESS: Effort = ((2, 40_000),)
HOPE: Effort = (*GUESS, (6, 150_000))
FULL: Effort = (*GUESS, (6, 1_000_000), (2, 50_000_000))
_POINTS, _WIDTHS = 48, (2, 4, 8)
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


class _Definition(NamedTuple):
    parts: list[_Node]
    command: str
    fact: str = ""


def _multiples(x: str, y: str, product: str) -> str:
    """What a product is for small factors. Bounds are cheaper for Z3 than equations that it may have to deny."""
    return (
        f"(=> (and (>= {x} 0) (<= {x} 0)) (and (>= {product} 0) (<= {product} 0)))"
        f"(=> (and (>= {x} 1) (<= {x} 1)) (and (>= {product} {y}) (<= {product} {y})))"
        f"(=> (and (>= {x} 1) (>= {y} 0)) (>= {product} {y}))"
        f"(=> (and (>= {x} 1) (<= {y} 0)) (<= {product} {y}))"
    )


def _definition(node: _Node) -> _Definition:
    name = _name(node)
    if isinstance(node, Term):
        if node.op == AT_LEAST:
            unit, least = node.data
            command = f"(define-fun {name} () Bool (>= {_sum(unit)} {_number(least)}))"
            return _Definition([atom for atom, _ in unit.items], command)
        if node.op in ("not", "const", "var"):
            return _Definition(list(node.args), f"(declare-const {name} Bool)" * (node.op == "var"))
        command = f"(define-fun {name} () Bool ({node.op} {' '.join(map(_name, node.args))}))"
        return _Definition(list(node.args), command)
    parts: list[_Node] = [atom for each in node.operands for atom, _ in each.linear.items]
    operands = list(map(_text, node.operands))
    if node.kind == CHOICE:
        choice = f"(ite {_name(node.condition)} {' '.join(operands)})"
        return _Definition([node.condition, *parts], f"(define-fun {name} () Int {choice})")
    facts = [f"(<= {_number(node.low)} {name} {_number(node.high)})"]
    if node.kind == FLOOR:
        facts.append(f"(<= 0 (- {operands[0]} (* {node.divisor} {name})) {node.divisor - 1})")
    if node.kind == PRODUCT and node.operands[::2] == node.operands[1::2]:
        facts.append(f"(<= (mod {name} 4) 1)")  # LLVM knows that bit of a square
    for factor, others in _splits(node) if node.kind == PRODUCT else ():
        x, y = _text(factor), _text(others)
        parts.append(atom_of(others))
        facts.append(_multiples(x, y, name))
    command = f"(declare-const {name} Int)(define-fun f{name} () Bool (and true {' '.join(facts)}))"
    return _Definition(parts, command, f"f{name}")


def _monotony(a: Atom, b: Atom) -> Iterator[str]:
    """Two products with a common factor differ by a product."""
    for (x, y), (other, same) in ((one, two) for one in _splits(a) for two in _splits(b)):
        if y is same:
            step, shared, growth = _text(other - x), _text(y), f"(- {_name(b)} {_name(a)})"
            yield _multiples(step, shared, growth)
            yield f"(=> (and (>= {step} 2) (>= {shared} 0)) (>= {growth} (* 2 {shared})))"


def _scaled_monotony(a: Atom, b: Atom) -> Iterator[str]:
    """As where one factor counts the iterations of a loop that takes several elements at a time."""
    for (x, y), (other, same) in ((one, two) for one in _splits(a) for two in _splits(b)):
        for times in _WIDTHS if y is same else ():
            step, shared = _text(other - x * times), _text(y)
            growth, least = f"(- {_name(b)} (* {times} {_name(a)}))", f"(* {times} {shared})"
            yield f"(=> (>= {step} {times}) (ite (>= {shared} 0) (>= {growth} {least}) (<= {growth} {least})))"


class _Session:
    """One of Z3's solvers, which keeps the names that it has been given."""

    def __init__(self, context: Any, arithmetic: int, steps: int) -> None:
        import z3

        self.solver, self.defined = z3.SimpleSolver(ctx=context), set[_Node]()
        self.solver.set("arith.solver", arithmetic, "relevancy", 0, "rlimit", steps)


class IntegerSolver:
    def __init__(self, deadline: float) -> None:
        self.deadline = deadline
        self._definitions: dict[_Node, _Definition] = {}
        self._lemmas: dict[tuple[Atom, Atom], str] = {}
        self._answers: dict[tuple[frozenset[Term], tuple[int, int]], bool | None] = {}
        self.misses = Counter[Term]()
        """How often each guess has gone unproved."""
        self._context: Any = None
        self._sessions: dict[tuple[int, int], _Session] = {}
        self._declarations: dict[_Node, Any] = {}
        self._points: list[Point] = []

    def _nodes(self, conditions: Iterable[Term]) -> Iterator[_Node]:
        """Each after those that it is made from."""
        seen = set[_Node]()
        pending: list[tuple[_Node, bool]] = [(each, False) for each in conditions]
        while pending:
            node, is_ready = pending.pop()
            if is_ready:
                yield node
            elif node not in seen:
                seen.add(node)
                if node not in self._definitions:
                    self._definitions[node] = _definition(node)
                pending.append((node, True))
                pending += [(each, False) for each in self._definitions[node].parts if each not in seen]

    def _script(self, conditions: Sequence[Term], nodes: list[_Node], defined: set[_Node]) -> str:
        commands = [self._definitions[each].command for each in nodes if each not in defined]
        defined.update(nodes)
        atoms = [each for each in nodes if isinstance(each, Atom)]
        facts = [self._definitions[each].fact for each in atoms]
        for pair in permutations((each for each in atoms if each.kind == PRODUCT), 2):
            if pair not in self._lemmas:
                self._lemmas[pair] = "".join(_monotony(*pair))
            facts.append(self._lemmas[pair])
            facts += _scaled_monotony(*pair) if pair[0] in hard_atoms(conditions[0]) else ()
        return f"{''.join(commands)}(assert (and true {' '.join([*facts, *map(_name, conditions)])}))"

    def _run(self, conditions: Sequence[Term], attempt: tuple[int, int]) -> bool | None:
        """Whether they are impossible. None if Z3 gives up."""
        import z3

        if (milliseconds := int(1000 * min(self.deadline - clock.now(), 3600))) <= 0:
            raise UndecidedError("timed out")
        self._context = self._context or z3.Context()
        session = self._sessions.pop(attempt, None) or _Session(self._context, *attempt)
        solver, nodes = session.solver, list(self._nodes(conditions))
        try:
            if attempt not in GUESS:
                solver.set("timeout", milliseconds)
            solver.push()
            solver.from_string(self._script(conditions, nodes, session.defined))
            if (answer := solver.check()) == z3.sat:
                self._points = [self._point(solver.model(), nodes), *self._points[:_POINTS]]
            solver.pop()
        except z3.Z3Exception:  # it was stopped before it had read the query, and is in no known state
            return None
        self._sessions[attempt] = session
        return None if answer == z3.unknown else bool(answer == z3.unsat)

    def _point(self, model: Any, nodes: list[_Node]) -> Point:
        import z3

        context, atoms, flags = self._context.ref(), dict[Atom, int](), dict[Term, bool]()
        for node in (e for e in nodes if (e.kind != CHOICE if isinstance(e, Atom) else e.op == "var")):
            if node not in self._declarations:
                declare = z3.Int if isinstance(node, Atom) else z3.Bool
                self._declarations[node] = declare(_name(node), self._context).decl()
            if not (value := z3.Z3_model_get_const_interp(context, model.model, self._declarations[node].ast)):
                continue
            if isinstance(node, Atom):
                atoms[node] = int(z3.Z3_get_numeral_string(context, value))
            else:
                flags[node] = z3.Z3_get_bool_value(context, value) == z3.Z3_L_TRUE
        return Point(atoms, flags)

    def is_met(self, conditions: Sequence[Term], must_be_exact: bool = True) -> bool:
        for place, point in enumerate(self._points):
            if (point.is_exact or not must_be_exact) and point.meets(conditions):
                self._points.insert(0, self._points.pop(place))
                return True
        return False

    def is_impossible(self, conditions: Sequence[Term], effort: Effort = FULL) -> bool:
        """False only says that no proof was found."""
        key = frozenset(conditions)
        if (key, effort[0]) not in self._answers and self.is_met(conditions, must_be_exact=effort is not GUESS):
            return False
        for attempt in effort:
            if (key, attempt) not in self._answers:
                self._answers[key, attempt] = self._run(conditions, attempt)
            if (answer := self._answers[key, attempt]) is not None:
                return answer
        return False
