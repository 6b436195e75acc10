"""Terms as a Python function on integers, which computes only what its results need."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from llfp.engines.exact import meaning_of
from llfp.ieee.formats import ZERO
from llfp.terms.operations import meaning
from llfp.terms.term import Symbol, Term, walk

Interpretations = Mapping[Symbol, Callable[..., int]]

_DEEPEST = 16
"""Python's parser limits how deeply an expression nests."""
_COST_OF_A_FLOAT = 16


class UndeterminedError(Exception):
    """The inputs do not determine a result."""


def compile_terms(
    inputs: Sequence[Term], results: Sequence[Term], unless: Term, functions: Interpretations
) -> Callable[[Sequence[int]], tuple[int, ...]]:
    """The function from the inputs to the results. `functions` gives a meaning to uninterpreted ones.

    It raises `UndeterminedError` where `unless` holds, and where it would have to know a choice or another symbol.
    """
    writer = _Writer(inputs, results, unless, functions)
    names, texts = [f"x{place}" for place in range(len(inputs))], writer.texts
    lines = [
        *(f"def get_{name}():\n global {name}\n {name} = {text}\n return {name}" for name, text in writer.kept.items()),
        f"def compute(inputs):\n global {', '.join(['_', *names, *writer.kept])}",
        f" [{', '.join(names)}] = inputs",
        f" {' = '.join(['_', *writer.kept])} = None",
        f" if {texts[unless]}: unknown()",
        f" return ({''.join(f'{texts[each]}, ' for each in results)})",
    ]
    exec("\n".join(lines), writer.scope)  # The text has only numbers and names that are made here.
    compute: Callable[[Sequence[int]], tuple[int, ...]] = writer.scope["compute"]
    return compute


def _unknown() -> int:
    raise UndeterminedError


def _agreed(a: int, b: int) -> int:
    return a if a == b else _unknown()


class _Writer:
    def __init__(
        self, inputs: Sequence[Term], results: Sequence[Term], unless: Term, functions: Interpretations
    ) -> None:
        self.scope: dict[str, Any] = {"unknown": _unknown, "agreed": _agreed}
        self.texts = {each: f"x{place}" for place, each in enumerate(inputs)}
        self.kept: dict[str, str] = {}
        """The shared subexpressions, each by the name of the variable that caches it once it is first needed."""
        self._functions, self._inputs = functions, set(inputs)
        self._costs: dict[Term, float] = {}
        terms, needed = walk([*results, unless]), set(walk(results))
        uses = Counter([*results, unless, *(arg for each in terms for arg in each.args)])
        depths: dict[Term, int] = {}
        for term in terms:
            text = self.texts.get(term) or self._expression(term)
            depths[term] = 1 + max(map(depths.__getitem__, term.args), default=0)
            if term.args and (uses[term] > 1 or depths[term] > _DEEPEST):
                name = f"t{len(self.kept)}"
                self.kept[name], depths[term] = text, 1
                text = f"({name} if {name} is not None else get_{name}())"
            self.texts[term] = text
            cost = (_COST_OF_A_FLOAT if term.classes else 1) + sum(map(self._costs.__getitem__, term.args), 0.0)
            is_free = not term.args or (term in needed and term.sort != 1)
            self._costs[term] = math.inf if self._is_unknown(term) else 0 if is_free else cost

    def _is_unknown(self, term: Term) -> bool:
        if term.op == "var":
            return term not in self._inputs
        return term.op == "apply" and term.data not in self._functions

    def _named(self, function: Callable[..., int]) -> str:
        name = f"f{len(self.scope)}"
        self.scope[name] = function
        return name

    def _expression(self, term: Term) -> str:
        op, args = term.op, [self.texts[each] for each in term.args]
        if term.value is not None:
            return hex(term.value)
        if self._is_unknown(term):
            return "unknown()"
        if op == "ite" and self._is_unknown(term.args[0]):
            return f"agreed({args[1]}, {args[2]})"
        if op == "ite":
            return f"({args[1]} if {args[0]} else {args[2]})"
        if term.sort == 1 and op in ("and", "or"):
            return f"({f' {op} '.join(self.texts[each] for each in sorted(term.args, key=self._costs.__getitem__))})"
        if term.sort == 1 and op == "not":
            return f"(not {args[0]})"
        if op == "apply":
            return f"{self._named(self._functions[term.data])}({', '.join(args)})"
        compute = self._named(meaning_of(term))
        if op == "flip_zero":  # Its condition is a choice, which matters only for a zero.
            is_zero, x = self._named(meaning("class", 1, [term.sort], ZERO)), f"v{len(self.scope)}"
            return f"({x} if not {is_zero}({x} := {args[1]}) else {compute}({args[0]}, {x}))"
        return f"{compute}({', '.join(args)})"
