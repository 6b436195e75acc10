"""Run the rules on one module."""

import re
from collections.abc import Iterator
from contextlib import suppress

from llfp.errors import InputError
from llfp.ir.analysis.effects import PURE_OPCODES
from llfp.ir.analysis.uses import names_read
from llfp.ir.layout import layout_of
from llfp.ir.model import Function, Instruction, Local, Module
from llfp.lint.checks import algebra, environment, nonfinite, signs, strict
from llfp.lint.result import Finding
from llfp.lint.rules import RULES
from llfp.lint.source_map import SourceLocation, SourceMap
from llfp.lint.ssa.body import Hit, SsaBody
from llfp.lint.ssa.promotion import Wrapper, promote

_CHECKS = (
    (strict.classification_by_compare, {"class-by-compare"}),
    (environment.rounding_mismatches, {"rounding-mismatch"}),
    (nonfinite.erased_tests, {"erased-nan-test", "erased-inf-test"}),
    (nonfinite.forbidden_constants, {"nonfinite-constant"}),
    (algebra.cancellations, {"compensated-sum", "add-then-subtract"}),
    (algebra.complex_divisions, {"complex-division"}),
    (signs.signed_zeros, {"signed-zero"}),
    (signs.nan_bits, {"nan-bits", "possible-nan-bits"}),
)
_TESTS = frozenset({"erased-nan-test", "erased-inf-test", "class-by-compare"})
_FLOATS = re.compile(r"double|float|half|fp80|fp128")
_ENVIRONMENT = re.compile(r"@(?:fe[a-z]+|llvm\.[gsre]+t\.(?:rounding|fpenv|fpmode)[\w.]*)\(")
_CALLED = re.compile(r"(?:call|invoke) [^@\n]*@([\w.$]+)\(")
_PURE = PURE_OPCODES | {"getelementptr", "load"}
_WRAPPER_TEXT, _WRAPPER_STEPS, _CALL_DEPTH = 4000, 12, 6


class Linter:
    def __init__(self, module: Module, source_map: SourceMap, rules: frozenset[str]) -> None:
        self.findings: list[Finding] = []
        self.silenced: list[Finding] = []
        self.errors: list[InputError] = []
        self._module, self._source_map, self._rules = module, source_map, rules
        self._layout = layout_of(module)
        self._wrappers: dict[str, Wrapper | None] = {}
        self._hits: dict[Function, list[Hit]] = {}
        self._for_callers: dict[Function, list[tuple[Hit, int | None]]] = {}
        self._depth = 0
        defined = [each for each in module.functions.values() if each.is_definition]
        self._library = set(filter(source_map.is_library, defined))
        self._forwarders = self._find_forwarders(defined) if _ENVIRONMENT.search(module.text) else None
        for function in defined:
            try:
                if function not in self._library:
                    self._report(function, [*self._as_written(function), *self._hits_in(function)])
            except InputError as error:
                self.errors.append(error)

    def _find_forwarders(self, defined: list[Function]) -> dict[str, str]:
        found, called = {}, set(_CALLED.findall(self._module.text))
        for function in defined:
            if function.name in called and _ENVIRONMENT.search(function.text):
                with suppress(InputError):  # Linting that function reports it.
                    found[function.name] = environment.forwarded_access(function)
        return {name: access for name, access in found.items() if access}

    def _as_written(self, function: Function) -> Iterator[Hit]:
        if "strictfp" in function.attributes or "constrained" in function.text or not function.text:
            yield from strict.malformed(function)
        if self._forwarders is not None:
            yield from environment.unannounced_accesses(function, self._forwarders)

    def _promote(self, function: Function) -> SsaBody:
        self._depth += 1
        try:
            return promote(function, self._layout, self._wrapper)
        finally:
            self._depth -= 1

    def _wrapper(self, name: str) -> Wrapper | None:
        if name not in self._wrappers and self._depth < _CALL_DEPTH:
            self._wrappers[name] = None
            function = self._module.functions.get(name)
            if function and function.is_definition and len(function.text) < _WRAPPER_TEXT:
                with suppress(InputError):  # Linting that function reports it.
                    is_final = function.linkage not in ("weak", "linkonce")
                    if is_final and len(function.blocks) == 1:
                        self._wrappers[name] = _as_wrapper(function, self._promote(function))
        return self._wrappers.get(name)

    def _hits_in(self, function: Function) -> list[Hit]:
        if function not in self._hits:
            self._hits[function] = []
            self._hits[function] = self._search(function)
        return self._hits[function]

    def _search(self, function: Function) -> list[Hit]:
        if function.text and not _FLOATS.search(function.text):
            calls = [each for each in function.instructions() if each.call]
            return [hit for call in calls for hit in self._from_library(call, expanded=False)]
        body = self._promote(function)
        hits = [hit for check, rules in _CHECKS if rules & self._rules for hit in check(body)]
        hits += [hit for at in body.instructions if at.call for hit in self._from_library(at, at in body.expanded)]
        hits = list(body.confirmed([each for each in hits if each.rule in self._rules and self._is_new(body, each)]))
        if function in self._library:
            self._for_callers[function] = list(_hits_for_callers(body, hits))
        return hits

    def _is_new(self, body: SsaBody, hit: Hit) -> bool:
        """What is wrong in the user's own wrapper is reported there, and not at each call."""
        callee = body.borrowed.get(hit.at)
        if callee is None or callee in self._library:
            return True
        return all(each.rule != hit.rule for each in self._callee_hits(callee))

    def _callee_hits(self, callee: Function) -> list[Hit]:
        if self._depth >= _CALL_DEPTH:
            return []
        self._depth += 1
        try:
            return self._hits_in(callee)
        except InputError:
            return []
        finally:
            self._depth -= 1

    def _from_library(self, call: Instruction, expanded: bool) -> Iterator[Hit]:
        """What a library's function does to its arguments, as a hit at the call."""
        callee = self._module.functions.get(call.callee_name or "")
        if callee is None or callee not in self._library or not _FLOATS.search(callee.text):
            return
        self._callee_hits(callee)
        for hit, place in self._for_callers.get(callee, ()):
            if place is None and not (expanded and hit.rule == "complex-division"):
                yield Hit(hit.rule, call, hit.message, concerns_caller=True)
            elif place is not None and place < len(call.operands) and not expanded:
                yield Hit(hit.rule, call, hit.message, call.operands[place], hit.when)

    def _report(self, function: Function, hits: list[Hit]) -> None:
        placed = [(self._source_map.of(function, hit.at), hit) for hit in hits if hit.rule in self._rules]
        tested = {place[:2] for place, hit in placed if hit.rule in _TESTS}
        origins = set()
        for place, hit in sorted(placed, key=lambda pair: pair[0]):
            if hit.rule == "nonfinite-constant":
                if place[:2] in tested or hit.related in origins:
                    continue
                origins |= {hit.related} - {None}
            rule, message = RULES[hit.rule], hit.message
            if hit.related:
                message = message.replace("{there}", _relative(self._source_map.of(function, hit.related), place))
            source = self._source_map.text(place)
            finding = Finding(*place[:3], rule.name, message, rule.level, place.function, rule.fix, source)
            (self.silenced if self._source_map.is_silenced(place, rule.name) else self.findings).append(finding)


def _relative(place: SourceLocation, start: SourceLocation) -> str:
    return f"line {place.line}" if place.file == start.file else f"{place.file}:{place.line}"


def _hits_for_callers(body: SsaBody, hits: list[Hit]) -> Iterator[tuple[Hit, int | None]]:
    """The hits in a library's function that concern its callers. A test of a parameter comes with its index."""
    places = {each.name: place for place, each in enumerate(body.function.parameters)}
    for hit in hits:
        subject = body.beneath(hit.subject, "fabs", "fpext") if hit.subject else None
        if hit.concerns_caller:
            yield hit, None
        elif hit.rule in _TESTS and type(subject) is Local and subject.name in places:
            yield hit, places[subject.name]


def _as_wrapper(function: Function, body: SsaBody) -> Wrapper | None:
    end = body.instructions[-1]
    if not (body.is_pure and end.opcode == "ret" and end.operands):
        return None
    needed = set(names_read(end))
    steps: list[Instruction] = []
    for each in reversed(body.instructions):
        if each.name in needed:
            op = body.operations.get(each)
            if not (op or each.opcode in _PURE) or "volatile" in each.flags or len(steps) == _WRAPPER_STEPS:
                return None
            steps.append(each)
            needed.update(names_read(each))
    return Wrapper(function, steps[::-1], end.operands[0])
