"""Inlining a source's callees, the innermost first.

A call becomes its callee's body. The attributes of the call and of the callee only promise, so losing them makes
nothing undefined; `noundef` and `nounwind` are kept, since a target often relies on them. The callee's locals stay
where they are, so each run makes new ones, which are at most dead afterwards. That too only defines more.
"""

from collections.abc import Callable, Container, Iterable, Iterator
from functools import cache
from itertools import count

from llfp.ir.analysis.callgraph import reached_functions, reached_instructions
from llfp.ir.analysis.calls import callee_of, excluded_behaviours, has_types_of
from llfp.ir.analysis.cfg import natural_loops
from llfp.ir.analysis.effects import is_annotation
from llfp.ir.analysis.linkage import may_be_replaced
from llfp.ir.analysis.uses import result_of
from llfp.ir.attributes import byte_count, named_type
from llfp.ir.catalogue import attributes
from llfp.ir.catalogue.effects import Effect, ruled_out_at
from llfp.ir.catalogue.headers import function_fields
from llfp.ir.catalogue.treatment import Treatment
from llfp.ir.layout import layout_of
from llfp.ir.model import Attributes, Block, Call, Function, Global, Instruction, Local, Scalar, Value
from llfp.ir.transform.branches import fold_branches
from llfp.ir.transform.edit import copy_function, copy_instruction, map_operands
from llfp.ir.types import I1, POINTER, VOID, IntType, PointerType, VectorType
from llfp.kernel.flattening.fitting import Fitter
from llfp.kernel.flattening.folding import requirement, share_conversions, simplify
from llfp.kernel.flattening.negations import carry_negations
from llfp.kernel.flattening.padding import zero_padding
from llfp.kernel.flattening.promotion import promote, variable_phi
from llfp.kernel.flattening.tables import drop_copied_tables, spell_out_fills
from llfp.kernel.flattening.threading import drop_idle_pads, thread_jumps

Inlined = Callable[[Function, Function], set[Instruction]]
"""Guesses the calls of a flat source that its target has inlined, although it calls their callees elsewhere."""
_MOST_INSTRUCTIONS, _DEEPEST, _ROUNDS = 5000, 100, 4
_PROMISES = {"memory", "mustprogress", "nocallback", "nofree", "norecurse", "noreturn", "nosync", "nounwind"}
_PROMISES |= {"willreturn", "uwtable", '"no-trapping-math"'}
_OF_PASSING = {'"target-cpu"', '"target-features"', '"min-legal-vector-width"'}
_IN_MEMORY = {"inalloca", "preallocated", "swifterror"}
_STAYS_TRUE = {"tbaa", "tbaa.struct", "llvm.loop", "fpmath", "noundef", "nonnull", "range", "align", "prof"}
"""The metadata that means the same in each copy of a body, as a scope does not."""
_NOT_TO_COPY = {"returns_twice", "convergent", "noduplicate", "nomerge"}
_ENDS = {"br", "switch", "ret", "unreachable", "invoke", "resume"}


def _jump(label: str) -> Instruction:
    return Instruction("br", VOID, [], labels=(label,))


def _end_of(local: Value) -> Instruction:
    call = Call(Global(POINTER, "llvm.lifetime.end.p0"), [{}], attributes={"nounwind": ""})
    return Instruction("call", VOID, [local], call=call)


def _outside_calls(function: Function) -> Iterator[Instruction]:
    return (each for each in function.instructions() if each.call and not (each.callee_name or "").startswith("llvm."))


def _runs_alike(callee: Function, caller: Function) -> bool:
    """Whether the callee's instructions mean the same in the caller, and need nothing that it lacks."""
    differing = {name for name, _ in callee.attributes.items() ^ caller.attributes.items()}
    types = (each.type for call in _outside_calls(callee) for each in (call, *call.operands))
    if '"stack-probe-size"' in differing or (differing & _OF_PASSING and VectorType in map(type, types)):
        return False
    if any(attributes.FUNCTION[name] is not Treatment.INERT for name in differing - _PROMISES - _OF_PASSING):
        return False
    if "mustprogress" in differing - callee.attributes.keys():
        found = natural_loops(callee)
        if found.loops or found.irreducible or any(_outside_calls(callee)):
            return False
    ours, theirs = (function_fields(each) if each.trailer else {} for each in (caller, callee))
    has_pads = any(block.instructions[-1].opcode in ("invoke", "resume") for block in callee.blocks)
    is_handled = not has_pads or ours.get("personality") == theirs.get("personality")
    return is_handled and not ({"gc", "prologue"} & theirs.keys() or "naked" in callee.attributes)


def _is_nounwind(function: Function, call: Instruction) -> bool:
    assert call.call
    callee = callee_of(function.module, call)
    return "nounwind" in call.call.attributes or bool(callee and "nounwind" in callee.attributes)


def _may_unwind(function: Function) -> bool:
    """An `invoke` counts, since the clauses of its pad would have to take in the caller's."""
    return any(
        each.opcode in ("invoke", "resume")
        or (each.call and each.callee_name != "llvm.assume" and not _is_nounwind(function, each))
        for each in function.instructions()
    )


def _is_defined(value: Value, *marks: Attributes) -> bool:
    """A pointer's `noundef` is left out, since an access asks as much."""
    return not isinstance(value.type, PointerType) and any("noundef" in each for each in marks)


def _last_number(function: Function) -> int:
    """Of its fresh names, if it is the result of flattening."""
    names = [*(each.name for each in function.blocks), *(each.name or "" for each in function.instructions())]
    return max((int(number) for each in names if (number := each.rpartition("'")[2]).isdecimal()), default=0)


class _Flattener:
    def __init__(self, source: Function, kept: Container[str], may_cut: bool) -> None:
        self._module, self._kept, self._layout = source.module, kept, layout_of(source.module)
        self._bodies: dict[str, Function | None] = {}
        self._running: set[str] = set()
        self._numbers, self._may_cut = count(_last_number(source) + 1), may_cut
        self.gain = 0
        """How many calls, locals and landing pads are gone."""

    def fresh(self, name: str) -> str:
        """No text has such a name, since it would need quotes."""
        stem, mark, _ = f"{name}'".partition("'")
        return f"{stem}{mark}{next(self._numbers)}"

    def flat(self, written: Function, calls: Container[Instruction] = ()) -> Function:
        """These `calls` are inlined even if their callees are kept."""
        function, blocks, ends, same = copy_function(written), list[Block](), {}, dict[str, Value]()
        chosen = {b for a, b in zip(written.instructions(), function.instructions(), strict=True) if a in calls}
        self._running.add(written.name)
        if len(function.blocks) > 2:
            fold_branches(function, {})
            thread_jumps(function, self.fresh)
        size = sum(len(each.instructions) for each in function.blocks)
        for block in function.blocks:
            blocks.append(Block(block.name, []))
            for each in block.instructions:
                if each.call:
                    each.call.tail = each.call.tail.removeprefix("tail")  # it speaks of one function's locals
                is_wanted = each.call and (each in chosen or each.callee_name not in self._kept)
                if is_wanted and size < _MOST_INSTRUCTIONS and (body := self._body(function, each)):
                    size += sum(len(one.instructions) for one in body.blocks)
                    self._inline(function, blocks, each, body, same)
                else:
                    blocks[-1].instructions.append(each)
            ends[block.name] = blocks[-1]
        self._running.remove(written.name)
        for phi in (each for block in function.blocks for each in block.instructions if each.opcode == "phi"):
            phi.labels = tuple(ends[each].name for each in phi.labels)
        function.blocks = blocks
        if len(blocks) > 1:
            fold_branches(function, {})
        simplify(function, self._layout, same)
        self._drop_idle_pads(function)
        if self._may_cut:
            self.gain += zero_padding(function, self.fresh)
        while promoted := promote(function, self._layout, self._numbers, self._may_cut):
            self.gain += 1
            simplify(function, self._layout, promoted.loaded)
        if tables := drop_copied_tables(function, self._layout):
            self.gain += 1
            simplify(function, self._layout, tables)
        self._drop_idle_pads(function)
        return function

    def _drop_idle_pads(self, function: Function) -> None:
        if function.trailer and drop_idle_pads(function, lambda each: not _is_nounwind(function, each)):
            self.gain += 1
            simplify(function, self._layout, {})

    def can_inline(self, caller: Function, calls: Iterable[Instruction]) -> bool:
        return any(each.callee_name in self._kept and self._body(caller, each) for each in calls)

    def _body(self, caller: Function, call: Instruction) -> Function | None:
        """What may take the place of a call."""
        site, name = call.call, call.callee_name or ""
        if name in self._running or not self._module.defines(name):
            return None
        callee = self._module.functions[name]
        if name not in self._bodies and len(self._running) < _DEEPEST:
            is_fixed = not (callee.variadic or may_be_replaced(self._module, callee))
            self._bodies[name] = self.flat(callee) if is_fixed else None
        if not (site and (body := self._bodies.get(name))) or site.bundles or not has_types_of(call, body):
            return None
        for own, parameter in zip(site.argument_attributes, body.parameters, strict=True):
            declared = parameter.attributes
            if _IN_MEMORY & {*own, *declared} or own.get("byval") != declared.get("byval"):
                return None
            if "byval" in own and not (parameter.type == POINTER and own.get("align") == declared.get("align", "")):
                return None
        inner = (excluded_behaviours(self._module, each) for each in _outside_calls(body))
        if Effect.WRITES_ERRNO in ruled_out_at(site, callee) and not all(Effect.WRITES_ERRNO in each for each in inner):
            return None  # under that promise, a library function is taken to leave `errno` alone
        if call.opcode == "invoke" and _may_unwind(body):
            return None
        return body if _runs_alike(body, caller) else None

    def _copy_of(self, block: Block, pointer: Value, callee: Function, marks: Attributes, name: str) -> Value:
        """What the callee gets for a `byval` argument."""
        type_, copy = named_type(marks, "byval", callee), Local(POINTER, name)
        size = Scalar(IntType(64), self._layout.alloc_size(type_))
        call = Call(Global(POINTER, "llvm.memcpy.p0.p0.i64"), [{}, {}, {}, {}], attributes={"nounwind": ""})
        block.instructions += (
            Instruction("alloca", POINTER, [], name, element_type=type_, align=byte_count(marks, "align")),
            Instruction("call", VOID, [copy, pointer, size, Scalar(I1, 0)], call=call),
        )
        return copy

    def _inline(
        self, caller: Function, blocks: list[Block], call: Instruction, body: Function, same: dict[str, Value]
    ) -> None:
        """The last block is the one that makes the call, and afterwards the one that follows it."""
        assert call.call
        self.gain += 1
        arguments, is_nounwind, fresh = dict[str, Value](), _is_nounwind(caller, call), cache(self.fresh)
        for parameter, value, own in zip(body.parameters, call.operands, call.call.argument_attributes, strict=True):
            if _is_defined(value, own, parameter.attributes):
                blocks[-1].instructions.append(requirement(value))
            if "byval" in own:
                value = self._copy_of(blocks[-1], value, body, own, fresh(parameter.name))
            arguments[parameter.name] = value

        def renamed(value: Value) -> Value:
            if type(value) is not Local:
                return value
            return arguments.get(value.name) or Local(value.type, fresh(value.name))

        made = (each for each in body.blocks[0].instructions if each.opcode == "alloca" and each.type == POINTER)
        locals_ = [result_of(each) for each in made if not each.operands]
        after, results = Block(self.fresh("return"), []), dict[str, Value]()
        blocks[-1].instructions.append(_jump(fresh(body.blocks[0].name)))
        for block in body.blocks:
            blocks.append(Block(fresh(block.name), []))
            for each in (copy_instruction(one) for one in block.instructions):
                if each.call and is_annotation(each.callee_name or ""):
                    continue
                map_operands(each, renamed)
                each.name, each.labels = each.name and fresh(each.name), tuple(map(fresh, each.labels))
                if each.metadata:
                    each.metadata = {kind: node for kind, node in each.metadata.items() if kind in _STAYS_TRUE}
                if is_nounwind and each.call and each.opcode == "call" and not _is_nounwind(body, each):
                    each.call.attributes["nounwind"] = ""
                if each.opcode == "ret":
                    results.update((blocks[-1].name, value) for value in each.operands)
                    blocks[-1].instructions += (_end_of(renamed(one)) for one in locals_)
                    each = _jump(after.name)
                blocks[-1].instructions.append(each)
        blocks.append(after)
        if call.name and len(results) == 1:
            [same[call.name]] = results.values()
        elif call.name:
            after.instructions.append(variable_phi(call.type, call.name, results))
        result = Local(call.type, call.name or "")
        if call.name and _is_defined(result, call.call.return_attributes, body.return_attributes):
            after.instructions.append(requirement(result))
        if call.opcode == "invoke":
            after.instructions.append(_jump(call.labels[0]))


def _is_plain(source: Function, may_recurse: bool = False) -> bool:
    """Whether control leaves each block by its end alone, and no call depends on the frame that it is in."""
    for function in reached_functions(source):
        if any(block.instructions[-1].opcode not in _ENDS for block in function.blocks):
            return False
        for each in (one for one in function.instructions() if one.call):
            assert each.call
            marks = each.call.attributes | getattr(callee_of(source.module, each), "attributes", {})
            if each.call.tail == "musttail" or marks.keys() & _NOT_TO_COPY:
                return False
            if each.callee_name == source.name and not may_recurse:
                return False  # only the rules for compilations take that for a call of the flat function
    return True


def flattened(source: Function, target: Function, may_cut: bool = False) -> Function | None:
    """A refinement of the source. The calls that the target may make too are left. None if nothing would change."""
    if not _is_plain(source):
        return None
    flattener = _Flattener(source, {each.callee_name or "" for each in reached_instructions(target)}, may_cut)
    function = flattener.flat(source)
    return function if flattener.gain else None


def _with_zero_padding(target: Function) -> Function:
    copy, numbers = copy_function(target), count(_last_number(target) + 1)
    return copy if zero_padding(copy, lambda name: f"{name}'{next(numbers)}") else target


def flat_pair(source: Function, target: Function, inlined: Inlined | None) -> tuple[Function, Function] | None:
    """A pair that is right only if this one is. With `inlined` it is a compilation, whose calls are made alike too."""
    if not inlined:
        return (flat, target) if (flat := flattened(source, target)) else None
    if not _is_plain(source, may_recurse=True):
        return None

    def promoted(callee: Function) -> Function:
        return _Flattener(callee, source.module.functions, may_cut=True).flat(callee)

    flattener = _Flattener(source, {each.callee_name or "" for each in target.instructions()}, may_cut=True)
    fitter, flat = Fitter(source.module, target.module, promoted, flattener.fresh), flattener.flat(source)
    flattener.gain += fitter.fold_results(flat)
    for _ in range(_ROUNDS):
        if not flattener.can_inline(flat, calls := inlined(flat, target)):
            break
        flat = flattener.flat(flat, calls)
        fitter.fold_results(flat)
    flattener.gain += spell_out_fills(flat, target, flattener.fresh)
    flattener.gain += share_conversions(flat, layout_of(source.module))
    flattener.gain += carry_negations(flat, target, flattener.fresh)
    renamed = _with_zero_padding(fitter.fit(flat, target))
    return (flat, renamed) if flattener.gain or renamed is not target else None
