"""Fitting a source's callees to their calls, as LLVM does with internal functions, so that both sides share them.

A fitted callee lacks the result and the arguments that its calls do not need, and may demand more of the others. The
calls of both sides get a new name for it, so the rest of each module still means what it did.

Each call first tests what is demanded, and if the test fails calls a function that no target has. That one need not
return, so a target is right only if the test never fails.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cache

from llfp.ir.analysis.calls import has_types_of
from llfp.ir.analysis.constants import has_undef
from llfp.ir.analysis.linkage import is_exact, qualifiers_of
from llfp.ir.analysis.uses import used_names
from llfp.ir.attributes import ranges
from llfp.ir.catalogue.headers import LOCAL_LINKAGES
from llfp.ir.layout import layout_of
from llfp.ir.lazy import LazyDict
from llfp.ir.model import Block, Call, Function, Global, Instruction, Keyword, Local, Module, Scalar, Value
from llfp.ir.transform.edit import copy_function
from llfp.ir.types import I1, POINTER, VOID, IntType
from llfp.kernel.callees import FITTED, defined_callees
from llfp.kernel.flattening.folding import simplify

_UNMET = "unmet'"
_DEMANDS = ("range", "nonnull")
_PLAIN = frozenset({"noundef", "nofpclass", "signext", "zeroext", "noalias", "align", "dereferenceable", *_DEMANDS})
"""A parameter with no other attribute is just its argument, or less defined."""
_MAY_DROP_A_CALL = frozenset({"willreturn", "memory", "speculatable"})


def _returns(function: Function) -> list[Instruction]:
    return [each.instructions[-1] for each in function.blocks if each.instructions[-1].opcode == "ret"]


def _constant_result(function: Function) -> Value | None:
    values = {value for each in _returns(function) for value in each.operands}
    return first if len(values) == 1 and type(first := values.pop()) is Scalar else None


def _calls(function: Function, name: str) -> list[Instruction]:
    return [each for each in function.instructions() if each.callee_name == name]


def _with_functions(module: Module, added: Mapping[str, Function]) -> Module:
    return replace(
        module, functions=LazyDict([*module.functions, *added], lambda e: added.get(e) or module.functions[e])
    )


def _kept_places(ours: Function, theirs: Function) -> list[int] | None:
    """Those of the source's parameters that the target's seem to be."""
    if len(ours.parameters) == len(theirs.parameters):
        places = list(range(len(ours.parameters)))
    else:
        names = {each.name for each in theirs.parameters}
        places = [place for place, each in enumerate(ours.parameters) if each.name in names]
    return places if [ours.parameters[e].type for e in places] == [e.type for e in theirs.parameters] else None


class Fitter:
    def __init__(
        self, source: Module, target: Module, promoted: Callable[[Function], Function], fresh: Callable[[str], str]
    ) -> None:
        """`promoted` gives a new refinement of a function, with its locals in registers."""
        self._ours, self._theirs, self._promoted, self._fresh = source, target, promoted, fresh
        self._layout, self._body, self._running = layout_of(source), cache(self._simplified), set[str]()

    def _is_known(self, caller: Function, name: str) -> bool:
        """Whether each of these calls runs that very body."""
        callee = self._ours.functions[name]
        is_plain = all(e.call and not e.call.bundles and has_types_of(e, callee) for e in _calls(caller, name))
        is_fixed = is_exact(self._ours, qualifiers_of(callee)) and "naked" not in callee.attributes
        return is_plain and is_fixed and not callee.variadic

    def _simplified(self, name: str) -> Function:
        self._running.add(name)
        self.fold_results(body := self._promoted(self._ours.functions[name]))
        self._running.remove(name)
        return body

    def fold_results(self, caller: Function) -> bool:
        """Use the constant that a callee always returns. Whether there was one."""
        used, same = used_names(caller), dict[str, Value]()
        for name in dict.fromkeys(defined_callees(caller)):
            calls = [each for each in _calls(caller, name) if each.name in used]
            theirs = self._theirs.functions[name] if self._theirs.defines(name) else None
            is_likely = (
                calls
                and name not in self._running
                and (not theirs or theirs.return_type == VOID or _constant_result(theirs))
            )
            if is_likely and self._is_known(caller, name) and (value := _constant_result(self._body(name))):
                same.update((each.name or "", value) for each in calls)
        if same:
            simplify(caller, self._layout, same)
        return bool(same)

    def _callee(self, caller: Function, name: str) -> tuple[Function, list[int]] | None:
        """The fitted one, and the places of the arguments that it takes. None if it cannot or need not be fitted."""
        ours, theirs, calls = self._ours.functions[name], self._theirs.functions[name], _calls(caller, name)
        if theirs.linkage not in LOCAL_LINKAGES or (places := _kept_places(ours, theirs)) is None:
            return None
        demands = [
            (place, kind, new.attributes[kind])
            for place, new in zip(places, theirs.parameters, strict=True)
            for kind in _DEMANDS
            if kind in new.attributes.keys() - (old := ours.parameters[place].attributes).keys()
            if "noundef" in old and (new.type == POINTER or type(new.type) is IntType)  # so the test is defined
        ]
        drops_result = ours.return_type != theirs.return_type
        dropped = [(place, each) for place, each in enumerate(ours.parameters) if place not in places]
        if not (demands or drops_result or dropped) or "allocsize" in ours.attributes:
            return None
        if not self._is_known(caller, name) or (demands and _MAY_DROP_A_CALL & caller.attributes.keys()):
            return None
        if drops_result and (theirs.return_type != VOID or used_names(caller) & {each.name for each in calls}):
            return None
        callee, constants = copy_function(self._body(name)), dict[str, Value]()
        for place, parameter in (each for each in dropped if each[1].name in used_names(callee)):
            first, *others = (each.operands[place] for each in calls)
            is_constant = type(first) in (Scalar, Global, Keyword) and not has_undef(first)
            if not (is_constant and all(each == first for each in others) and parameter.attributes.keys() <= _PLAIN):
                return None
            constants[parameter.name] = first
        limits_memory = any(
            "memory" in each for each in (ours.attributes, *(e.call.attributes for e in calls if e.call))
        )
        if limits_memory and any(type(each) is not Scalar for each in constants.values()):
            return None  # what an argument pointed to would become other memory
        for place, kind, value in demands:
            callee.parameters[place].attributes[kind] = value
        callee.parameters, callee.origin = [callee.parameters[each] for each in places], None
        if drops_result:
            callee.return_type, callee.return_attributes = VOID, {}
            for end in _returns(callee):
                end.operands = []
            for parameter in callee.parameters:
                parameter.attributes.pop("returned", None)
        simplify(callee, self._layout, constants)
        # One object for all callers, by which its proof is found again.
        known: dict[object, Function] = vars(ours).setdefault("fitted", {})
        return known.setdefault((theirs, *constants.items()), callee), places

    def _tests(self, value: Value, kind: str, text: str) -> Iterator[Instruction]:
        """The last one says whether the value is as demanded."""

        def compared(predicate: str, other: Value) -> Instruction:
            return Instruction("icmp", I1, [value, other], self._fresh("demand"), predicate=predicate)

        if kind == "nonnull":
            yield compared("ne", Keyword(POINTER, "null"))
            return
        assert isinstance(value.type, IntType)
        size = 1 << value.type.width
        low, high = (each % size for each in ranges({kind: text}, kind)[0])
        yield from (ends := [compared("sge", Scalar(value.type, low)), compared("slt", Scalar(value.type, high))])
        wraps = low ^ size >> 1 > high ^ size >> 1
        yield Instruction("or" if wraps else "and", I1, [Local(I1, e.name or "") for e in ends], self._fresh("demand"))

    def _guard(self, caller: Function, call: Instruction, tests: list[Instruction]) -> None:
        block = next(each for each in caller.blocks if call in each.instructions)
        place = block.instructions.index(call)
        rest = Block(self._fresh("met"), block.instructions[place:])
        alarm = Instruction("call", VOID, [], call=Call(Global(POINTER, _UNMET), []))
        unmet = Block(self._fresh("unmet"), [alarm, Instruction("br", VOID, [], labels=(rest.name,))])
        for phi in (each for each in caller.instructions() if each.opcode == "phi"):
            phi.labels = tuple(rest.name if each == block.name else each for each in phi.labels)
        branch = Instruction("br", VOID, [Local(I1, tests[-1].name or "")], labels=(rest.name, unmet.name))
        block.instructions[place:] = *tests, branch
        place = caller.blocks.index(block) + 1
        caller.blocks[place:place] = unmet, rest

    def _redirect(self, caller: Function, callee: Function, places: list[int]) -> None:
        written = self._ours.functions[callee.name].parameters
        for call in _calls(caller, callee.name):
            assert call.call
            for place, parameter in zip(places, callee.parameters, strict=True):
                for kind in sorted({*_DEMANDS} & parameter.attributes.keys() - written[place].attributes.keys()):
                    self._guard(caller, call, list(self._tests(call.operands[place], kind, parameter.attributes[kind])))
            site, call.operands = call.call, [call.operands[each] for each in places]
            site.callee = Global(site.callee.type, callee.name + FITTED)
            site.argument_attributes = [site.argument_attributes[each] for each in places]
            site.attributes.pop("allocsize", None)
            if call.type != callee.return_type:
                call.type, call.name, site.return_attributes, call.metadata = VOID, None, {}, {}
                for marks in site.argument_attributes:
                    marks.pop("returned", None)

    def fit(self, source: Function, target: Function) -> Function:
        """Changes the source. Gives the target with its calls of the fitted callees under their new names."""
        ours = dict[str, Function]()
        for name in sorted({*defined_callees(source)} & {*defined_callees(target)}):
            if found := self._callee(source, name):
                self._redirect(source, *found)
                ours[name + FITTED] = found[0]
        if not ours:
            return target
        simplify(source, self._layout, {})
        source.module = _with_functions(
            self._ours, {**ours, _UNMET: Function(self._ours, _UNMET, VOID, [], source.span)}
        )
        target = copy_function(target)
        target.module = _with_functions(self._theirs, {new: self._theirs.functions[e.name] for new, e in ours.items()})
        for each in target.instructions():
            if each.call and (name := f"{each.callee_name}{FITTED}") in ours:
                each.call.callee = Global(each.call.callee.type, name)
        return target
