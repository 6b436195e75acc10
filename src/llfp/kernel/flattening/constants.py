"""Variables that are constants in all but name, which only the whole module shows.

Nothing outside a module can find a variable with local linkage. If its address goes only to loads and comparisons, by
way of registers, private locals, the module's own functions and the initializers of more such variables, nothing ever
writes it. Marking it `constant` then changes no behaviour. Bits loaded as a float or a narrow integer are no way to it.
"""

from collections.abc import Iterable, Iterator
from functools import cache

from llfp.ir.analysis.addresses import Addresses, constants_in, derives_address, symbols_in
from llfp.ir.analysis.calls import has_types_of
from llfp.ir.analysis.linkage import is_exact, qualifiers_of
from llfp.ir.analysis.reachability import reachable
from llfp.ir.analysis.uses import used_values
from llfp.ir.catalogue.headers import LOCAL_LINKAGES
from llfp.ir.layout import layout_of
from llfp.ir.model import Function, Global, Instruction, Local, Module, Scalar
from llfp.ir.names import symbols_in_text
from llfp.ir.types import I1, POINTER, FloatType, IntType, Type, holds_pointer, scalar_of

_Pointer = tuple[str, str]
"""A function, and a value or a symbol with its sigil."""
_ASK_TO_WRITE = frozenset(
    {"writable", "sret", "initializes", "dead_on_return", "dead_on_unwind", "inalloca", "preallocated"}
)
"""A constant may break these, though nothing writes it."""


class _EscapesError(Exception):
    pass


class _Module:
    def __init__(self, module: Module) -> None:
        self._module = module
        self._holders: dict[str, list[str]] = {}
        for variable in module.globals.values():
            for name in symbols_in(variable.initializer):
                self._holders.setdefault(name, []).append(variable.name)
        self._users: dict[str, list[str]] = {}
        self._named_elsewhere = {name for text in module.alias_texts.values() for name in symbols_in_text(text)}
        for function in map(module.peek, module.functions):
            self._named_elsewhere.update(symbols_in_text(function.trailer))
            for name in set(symbols_in_text(function.text)):
                self._users.setdefault(name, []).append(function.name)
        self._addresses = cache(lambda name: Addresses(module.functions[name]))

    def is_never_written(self, name: str) -> bool:
        family = reachable([name], lambda each: self._holders.get(each, ()))
        for each in map(self._module.globals.__getitem__, family):
            is_private = each.linkage in LOCAL_LINKAGES and each.name not in self._named_elsewhere
            made = (one for one in constants_in(each.initializer) if not isinstance(one, Global))
            is_private &= all(derives_address(one.instruction) for one in made)
            if not is_private or each.externally_initialized or each.thread_local or "section" in each.properties:
                return False
        starts = [(user, f"@{each}") for each in family for user in self._users.get(each, ())]
        try:
            reachable(starts, lambda pointer: self._onward(pointer, has_pointers=len(family) > 1))
        except _EscapesError:
            return False
        return True

    def _onward(self, pointer: _Pointer, has_pointers: bool) -> Iterator[_Pointer]:
        """The values that a pointer may be passed on to, or that may be loaded through it."""
        function = self._module.functions[pointer[0]]
        for kind, user in self._addresses(function.name).uses(pointer[1]):
            if kind == "reads" and ("volatile" in user.flags or (user.call and user.operands[3:4] != [Scalar(I1, 0)])):
                raise _EscapesError  # what a volatile access reads may be written from outside
            if kind == "reads" and user.opcode == "load" and user.type == POINTER:
                yield from [(function.name, f"%{user.name}")] * has_pointers
            elif kind == "reads" and has_pointers and (user.call or not self._is_no_address(user.type)):
                raise _EscapesError
            elif kind == "escapes" and user.opcode == "store" and user.operands[0].type == POINTER:
                yield from self._loaded_back(function, user)
            elif kind == "escapes" and user.call:
                yield from self._passed(function, user, pointer[1])
            elif kind not in ("reads", "compares"):
                raise _EscapesError

    def _is_no_address(self, type_: Type) -> bool:
        """Whether it is a float, or an integer too narrow for one."""
        is_narrow = isinstance(type_, IntType) and type_.width < layout_of(self._module).pointer_width()
        return is_narrow or isinstance(scalar_of(type_), FloatType)

    def _loaded_back(self, function: Function, store: Instruction) -> Iterator[_Pointer]:
        addresses, local = self._addresses(function.name), store.operands[1]
        if not (isinstance(local, Local) and f"%{local.name}" in addresses.locals):
            raise _EscapesError
        for kind, user in addresses.uses(f"%{local.name}"):
            if user.opcode == "load" and user.type == POINTER:
                yield function.name, f"%{user.name}"
            elif not (kind == "writes" and (not user.call or (user.callee_name or "").startswith("llvm.lifetime."))):
                raise _EscapesError

    def _passed(self, caller: Function, call: Instruction, root: str) -> Iterator[_Pointer]:
        module, name = self._module, call.callee_name or ""
        assert call.call
        callee = module.functions[name] if module.defines(name) else None
        if not (callee and is_exact(module, qualifiers_of(callee)) and has_types_of(call, callee)) or callee.variadic:
            raise _EscapesError
        if len(used_values(call)) > len(call.operands) + 1 or "naked" in callee.attributes:
            raise _EscapesError
        for value, parameter, marks in zip(
            call.operands, callee.parameters, call.call.argument_attributes, strict=True
        ):
            if value.type != POINTER and (holds_pointer(value.type) or any(symbols_in(value))):
                raise _EscapesError
            if value.type == POINTER and root in self._addresses(caller.name).roots(value):
                if not _ASK_TO_WRITE.isdisjoint(marks | parameter.attributes):
                    raise _EscapesError
                yield name, f"%{parameter.name}"


def unwritten_variables(module: Module, names: Iterable[str]) -> list[str]:
    """Those of these that are not marked `constant`, and might be."""
    variables = (module.globals.get(each) for each in names)
    candidates = [each.name for each in variables if each and each.initializer and not each.constant]
    return list(filter(_Module(module).is_never_written, candidates)) if candidates and not module.assembly else []
