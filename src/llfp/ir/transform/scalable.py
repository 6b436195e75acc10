"""The instance of a function at one value of `vscale`, in which every vector has a fixed length."""

from dataclasses import dataclass, fields, replace
from functools import lru_cache

from llfp.errors import UnsupportedError
from llfp.ir.analysis.callgraph import reached_instructions
from llfp.ir.attributes import allows_vscale, enabled_features, vscale_range
from llfp.ir.catalogue.intrinsics import intrinsic_name, intrinsic_suffix
from llfp.ir.layout import layout_of
from llfp.ir.lazy import LazyDict
from llfp.ir.model import (
    Aggregate,
    Block,
    ConstantExpression,
    Function,
    Global,
    Instruction,
    Keyword,
    Module,
    Scalar,
    Splat,
    Value,
)
from llfp.ir.transform.edit import copy_instruction
from llfp.ir.types import I1, VOID, ArrayType, IntType, StructType, Type, VectorType, scalar_of

LONGEST = 16  # that of SVE
_SAMPLES = 3


def _is_of_sve(instruction: Instruction) -> bool:
    return (instruction.callee_name or "").startswith("llvm.aarch64.sve.")


def is_bounded_by_sve(source: Function) -> bool:
    """Whether it is for AArch64, and its own range is wider than that architecture's."""
    least, most = vscale_range(source)
    if least > LONGEST or (most is not None and most <= LONGEST):
        return False
    if source.module.triple:
        return source.module.triple.startswith(("aarch64", "arm64"))
    has_feature = any(each.startswith(("sve", "sme")) for each in enabled_features(source))
    return has_feature or any(map(_is_of_sve, reached_instructions(source)))


def vscales(source: Function) -> tuple[list[int], bool]:
    """The values that are worth checking, and whether they are all that the source allows."""
    least, most = vscale_range(source)
    if is_bounded_by_sve(source):
        most = LONGEST
    if most is not None and (least == most or most <= LONGEST):
        return [least << step for step in range((most // least).bit_length())], True
    return [each for step in range(_SAMPLES) if allows_vscale(source, each := least << step)], False


def covers_vscales(source: Function, target: Function) -> bool:
    (least, most), (lowest, highest) = vscale_range(source), vscale_range(target)
    return lowest <= least and (highest is None or (most is not None and most <= highest))


def _fixed(type_: Type, vscale: int) -> Type:
    if isinstance(type_, VectorType) and type_.scalable:
        return VectorType(type_.count * vscale, type_.element)
    if isinstance(type_, ArrayType):
        return ArrayType(type_.count, _fixed(type_.element, vscale))
    if isinstance(type_, StructType):
        return replace(type_, fields=tuple(_fixed(each, vscale) for each in type_.fields))
    return type_


@lru_cache(maxsize=1024)
def is_scalable(type_: Type | None) -> bool:
    return type_ is not None and _fixed(type_, 1) != type_


def _counts_scalable_lanes(call: Instruction) -> bool:
    is_length = intrinsic_name(call.callee_name or "") == "llvm.experimental.get.vector.length"
    return is_length and call.operands[-1] == Scalar(I1, 1)


def _depends_on_vscale(instruction: Instruction) -> bool:
    operands = instruction.operands
    return (
        any(map(is_scalable, (instruction.type, instruction.element_type, *(each.type for each in operands))))
        or any(_depends_on_vscale(each.instruction) for each in operands if isinstance(each, ConstantExpression))
        or intrinsic_name(instruction.callee_name or "") == "llvm.vscale"
        or _counts_scalable_lanes(instruction)
        or _is_of_sve(instruction)
    )


def uses_vscale(function: Function) -> bool:
    return fixed_vscale(function) is None and any(map(_depends_on_vscale, reached_instructions(function)))


def at_vscale(function: Function, vscale: int) -> Function:
    """The function in a module of its own, whose other functions are converted as they are needed.

    If its `vscale_range` rules that value out, it is undefined."""
    instance = _Instance(function.module, vscale).function(function)
    if not allows_vscale(function, vscale):
        instance.blocks = [Block("entry", [Instruction("unreachable", VOID, [], span=function.span)])]
    instance.module.functions[function.name] = instance
    return instance


def at_a_short_vscale(function: Function) -> Function:
    """For a run: at 2, or at the nearest value that the function allows."""
    least, most = vscale_range(function)
    return at_vscale(function, min(max(least, 2), most or least + 1)) if uses_vscale(function) else function


@dataclass(eq=False)
class _FixedModule(Module):
    vscale: int = 1


def fixed_vscale(function: Function) -> int | None:
    """That of an instance, whose types no longer tell it."""
    return function.module.vscale if isinstance(function.module, _FixedModule) else None


class _Instance:
    def __init__(self, module: Module, vscale: int) -> None:
        self._vscale, self._layout = vscale, layout_of(module)
        functions = LazyDict(module.functions, lambda name: self.function(module.functions[name]))
        given = {each.name: getattr(module, each.name) for each in fields(Module)}
        self._module = replace(_FixedModule(**given, vscale=vscale), functions=functions)

    def function(self, function: Function) -> Function:
        def read_body() -> list[Block]:
            if not allows_vscale(function, self._vscale):
                raise UnsupportedError("a callee whose `vscale_range` is narrower than its caller's", function.span)
            return [Block(each.name, list(map(self._instruction, each.instructions))) for each in function.blocks]

        return replace(
            function,
            module=self._module,
            return_type=_fixed(function.return_type, self._vscale),
            parameters=[replace(each, type=_fixed(each.type, self._vscale)) for each in function.parameters],
            read_body=read_body if function.is_definition else None,
        )

    def _value(self, value: Value) -> Value:
        type_ = _fixed(value.type, self._vscale)
        if isinstance(value, ConstantExpression):
            return ConstantExpression(type_, self._instruction(value.instruction))
        if isinstance(value, Aggregate):
            return Aggregate(type_, tuple(map(self._value, value.elements)))
        if isinstance(value, Splat):
            return Splat(type_, self._value(value.element))
        return replace(value, type=type_)

    def _instruction(self, given: Instruction) -> Instruction:
        instruction = copy_instruction(given)
        instruction.type = _fixed(given.type, self._vscale)
        instruction.operands = list(map(self._value, given.operands))
        if given.element_type:
            instruction.element_type = _fixed(given.element_type, self._vscale)
        accessed = {"load": given.type, "store": given.operands[0].type if given.operands else None}
        if (in_memory := accessed.get(given.opcode, given.element_type)) and is_scalable(in_memory):
            self._keep_layout(instruction, in_memory)
        if call := instruction.call:
            call.bundles = [(tag, list(map(self._value, values))) for tag, values in call.bundles]
            places = [n for n, each in enumerate((given, *given.operands)) if is_scalable(each.type)]
            name = given.callee_name or ""
            if places and not (name.startswith("llvm.") or self._module.defines(name)):
                # Scalable vectors travel in other registers than fixed ones, so the two calls must stay apart.
                call.attributes['"scalable-values"'] = ",".join(map(str, places))
            if constant := self._intrinsic(instruction, given):
                # Still a call, so that its attributes and metadata hold.
                call.callee = Global(call.callee.type, f"llvm.ssa.copy.{intrinsic_suffix(constant.type)}")
                instruction.operands, call.argument_attributes = [constant], [{}]
        return instruction

    def _keep_layout(self, instruction: Instruction, type_: Type) -> None:
        """A scalable type takes `vscale` times the room of its shortest instance, and has that one's alignment."""
        shortest, fixed = _fixed(type_, 1), _fixed(type_, self._vscale)
        size = self._layout.alloc_size if instruction.element_type else self._layout.store_size
        if size(fixed) != self._vscale * size(shortest):
            raise UnsupportedError(f"{type_} in memory", instruction.span)
        if instruction.opcode == "alloca":
            instruction.align = instruction.align or self._layout.preferred_alignment(shortest)
        elif instruction.opcode != "getelementptr":
            instruction.align = instruction.align or self._layout.alignment(shortest)

    def _intrinsic(self, call: Instruction, given: Instruction) -> Value | None:
        """The constant that a call comes to, if it does. The index of a scalable part is scaled in place."""
        name, type_ = intrinsic_name(call.callee_name or ""), call.type
        if name == "llvm.vscale":
            assert isinstance(type_, IntType)
            return Keyword(type_, "poison") if self._vscale >> type_.width else Scalar(type_, self._vscale)
        if name == "llvm.stepvector" and isinstance(type_, VectorType):
            element = scalar_of(type_)
            assert isinstance(element, IntType)
            return Aggregate(type_, tuple(Scalar(element, lane % (1 << element.width)) for lane in range(type_.count)))
        if _counts_scalable_lanes(call) and isinstance(factor := call.operands[1], Scalar):
            call.operands[1:] = Scalar(factor.type, factor.bits * self._vscale % (1 << 32)), Scalar(I1, 0)
        if name in ("llvm.vp.load", "llvm.vp.store") and is_scalable((given, *given.operands)[type_ == VOID].type):
            call.align = self._layout.alignment(_fixed((given, *given.operands)[type_ == VOID].type, 1))
        if name in ("llvm.vector.extract", "llvm.vector.insert"):
            written = given.type if name.endswith("extract") else given.operands[1].type
            whole, part, index = call.operands[0].type, _fixed(written, self._vscale), call.operands[-1]
            assert isinstance(whole, VectorType) and isinstance(part, VectorType) and isinstance(index, Scalar)
            start = index.bits * (self._vscale if is_scalable(written) else 1)
            call.operands[-1] = Scalar(index.type, start)
            if start + part.count > whole.count:
                return Keyword(type_, "poison")
        return None
