"""The pass `keep-checks`: drop just the `nnan` and `ninf` that would erase a test or that sit on what they forbid.

Poison spreads, so a flag erases a test from anywhere on the way to it. That way is followed back through arithmetic,
variables in memory, arguments and results.
"""

import re
from collections import defaultdict
from collections.abc import Iterator

from llfp.analysis.conditions import Conditions, tested_mask
from llfp.analysis.evaluation import evaluator_for
from llfp.analysis.nan_tests import combined_nan_tests
from llfp.ieee.formats import ALL, FINITE, INF, NAN, NORM
from llfp.ir.analysis.callgraph import call_sites
from llfp.ir.analysis.constants import format_of, literal_classes
from llfp.ir.analysis.definitions import Definitions
from llfp.ir.analysis.fast_math import FORBIDDEN
from llfp.ir.analysis.operations import decode
from llfp.ir.analysis.uses import result_of
from llfp.ir.model import Attributes, Function, Instruction, Local, Value
from llfp.ir.types import I1, IntType, PointerType, scalar_of
from llfp.opt.context import Context
from llfp.opt.passes.flags import drop_promises

_LIBRARY_TEST = re.compile(r"_*(isnan|issignaling|isinf|finite|isfinite|fpclassify)(?:[fdl]|f128)?")
_LOOKS_FOR = {"isnan": NAN, "issignaling": NAN, "isinf": INF}
_FOR_TEST, _FOR_CONSTANT = "keep_test", "keep_constant"


def _flags_against(classes: int) -> list[str]:
    return [flag for flag, mask in FORBIDDEN.items() if mask & classes]


def _singled_out(mask: int) -> int:
    """The classes that a test tells from ordinary numbers."""
    return ALL & ~mask if mask & NORM == NORM else mask


def _tested(conditions: Conditions, instruction: Instruction) -> Iterator[tuple[Value, int]]:
    """The values that the instruction explicitly tests, each with the classes that it looks for."""
    op, operands = decode(instruction), instruction.operands
    if named := _LIBRARY_TEST.fullmatch(instruction.callee_name or ""):
        yield from ((each, _LOOKS_FOR.get(named[1], NAN | INF)) for each in operands if format_of(each.type))
    elif op and op.name == "fpclassify":
        yield op.operands[-1], NAN | INF
    elif op and op.predicate in ("ord", "uno"):
        yield from ((each, NAN) for each in op.operands)
    elif op and (mask := tested_mask(op)) is not None:
        yield op.operands[0], _singled_out(mask)
    elif scalar_of(instruction.type) == I1:
        for value, test in conditions.of(result_of(instruction)).items():
            if (mask := test.mask) is not None and mask & FINITE in (0, FINITE):
                yield value, _singled_out(mask)


class _Trace:
    """The promises in the whole module that must go."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.flags: dict[Instruction, dict[str, str]] = defaultdict(dict)
        """Each flag with the rule that drops it."""
        self.promises: dict[str, list[tuple[Attributes, str]]] = defaultdict(list)
        self._definitions = {name: Definitions(each) for name, each in context.functions.items()}
        self._stored: dict[tuple[str, Value], list[tuple[Function, Value]]] = defaultdict(list)
        self._calls = call_sites(context.functions.values())
        self._returned: dict[str, list[tuple[Function, Value]]] = defaultdict(list)
        self._pending: list[tuple[Function, Value, str]] = []
        self._followed: set[tuple[object, str]] = set()
        for function in context.functions.values():
            self._survey(function)
        seen: set[tuple[str, Value, str]] = set()
        while self._pending:
            function, value, flag = self._pending.pop()
            if type(value) is Local and (function.name, value, flag) not in seen:
                seen.add((function.name, value, flag))
                self._follow(function, value, flag)

    def _survey(self, function: Function) -> None:
        definitions = self._definitions[function.name]
        conditions = Conditions(definitions, evaluator_for(function, self.context.rules))
        for compares in {test.subject: test.compares for test in combined_nan_tests(definitions)}.values():
            for compare, value in ((each, operand) for each in compares for operand in each.operands):
                self._keep_test(function, compare, value, NAN)
        for instruction in function.instructions():
            operands = instruction.operands
            if instruction.opcode == "store":
                self._stored[self._variable(function, operands[1])].append((function, operands[0]))
            elif instruction.opcode == "ret" and operands:
                self._returned[function.name].append((function, operands[0]))
                merged = definitions.instruction(operands[0])
                for each in merged.operands if merged and merged.opcode in ("select", "phi") else operands:
                    for flag in _flags_against(literal_classes(each)):
                        self._drop(function, flag, function.return_attributes)
            for tested, classes in _tested(conditions, instruction):
                self._keep_test(function, instruction, tested, classes)
            for operand in (each for each in operands if type(each) is not Local):
                for flag in _flags_against(literal_classes(operand)):
                    self._clear(function, instruction, flag, _FOR_CONSTANT)

    def _keep_test(self, function: Function, test: Instruction, value: Value, classes: int) -> None:
        for flag in _flags_against(classes):
            self._clear(function, test, flag, _FOR_TEST)
            self._pending.append((function, value, flag))

    @staticmethod
    def _variable(function: Function, pointer: Value) -> tuple[str, Value]:
        return function.name if type(pointer) is Local else "", pointer

    def _drop(self, function: Function, flag: str, *attribute_sets: Attributes) -> None:
        self.promises[function.name] += [(each, flag) for each in (function.attributes, *attribute_sets) if each]

    def _clear(self, function: Function, instruction: Instruction, flag: str, rule: str) -> None:
        """Take the flag off an instruction, with the attributes that promise the same."""
        self.flags[instruction].setdefault(flag, rule)
        self._drop(function, flag)
        if not (call := instruction.call):
            return
        self._drop(function, flag, call.attributes, call.return_attributes, *call.argument_attributes)
        name = instruction.callee_name or ""
        if declared := self.context.declaration(name):
            self._drop(function, flag, declared.return_attributes, *(each.attributes for each in declared.parameters))
        elif rule == _FOR_CONSTANT and (callee := self.context.functions.get(name)):
            for parameter, given in zip(callee.parameters, instruction.operands, strict=False):
                if literal_classes(given) & FORBIDDEN[flag]:
                    self._drop(callee, flag, parameter.attributes)

    def _follow(self, function: Function, value: Local, flag: str) -> None:
        instruction = self._definitions[function.name].instruction(value)
        if instruction is None:
            self._follow_parameter(function, value.name, flag)
            return
        self._clear(function, instruction, flag, _FOR_TEST)
        sources = [(function, each) for each in instruction.operands if _may_carry_floats(each)]
        if instruction.opcode == "load":
            variable = self._variable(function, instruction.operands[0])
            sources = self._stored[variable] if self._is_new(variable, flag) else []
        elif callee := self.context.functions.get(instruction.callee_name or ""):
            self._drop(callee, flag, callee.return_attributes)
            sources = self._returned[callee.name] if self._is_new(callee.name, flag) else []
        self._pending += [(owner, each, flag) for owner, each in sources]

    def _is_new(self, what: object, flag: str) -> bool:
        known = (what, flag) in self._followed
        self._followed.add((what, flag))
        return not known

    def _follow_parameter(self, function: Function, name: str, flag: str) -> None:
        place = [each.name for each in function.parameters].index(name)
        self._drop(function, flag, function.parameters[place].attributes)
        for caller, instruction in self._calls.get(function.name, ()):
            assert instruction.call
            self.flags[instruction].setdefault(flag, _FOR_TEST)
            self._drop(caller, flag, *instruction.call.argument_attributes[place : place + 1])
            self._pending += [(caller, each, flag) for each in instruction.operands[place : place + 1]]


def _may_carry_floats(value: Value) -> bool:
    """A condition counts, since a `select` on a poison comparison is poison."""
    lane = scalar_of(value.type)
    return lane == I1 or not isinstance(lane, IntType | PointerType)


def keep_checks(function: Function, context: Context) -> bool:
    trace, changed = context.once(_Trace), False
    for instruction in function.instructions():
        for flag, rule in trace.flags.get(instruction, {}).items():
            if flag in instruction.flags:
                context.remark(function, instruction, rule, f"loses {flag}")
                instruction.flags -= {flag}
                changed = True
    dropped = {flag for attributes, flag in trace.promises[function.name] if drop_promises(attributes, [flag])}
    if dropped:
        context.remark(function, None, "keep_attributes", f"loses attributes that say {' '.join(sorted(dropped))}")
    return changed or bool(dropped)
