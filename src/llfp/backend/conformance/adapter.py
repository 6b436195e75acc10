"""A user's function as a subject: a function of numbers that calls it, and returns all that it left behind."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from llfp.backend.conformance.catalogue import APPROXIMATE, INEXACT_IS_OPEN
from llfp.backend.conformance.judge import batch_of
from llfp.backend.conformance.modules import cut_down
from llfp.backend.conformance.platforms import Platform
from llfp.backend.conformance.subject import C_MODES, Number, Subject, return_type
from llfp.errors import UnsupportedError
from llfp.ieee.formats import DOUBLE, DOUBLE_DOUBLE, FLOAT, IEEE_FORMATS
from llfp.ieee.rounding import NEAREST
from llfp.ir import intrinsic_name
from llfp.ir.analysis.aliasing import Locations
from llfp.ir.analysis.operations import BITWISE, decode
from llfp.ir.analysis.uses import used_values
from llfp.ir.attributes import byte_count, declared_denormal_modes, is_true
from llfp.ir.layout import DataLayout
from llfp.ir.model import REWRITE_FLAGS, Function, Instruction, Local, Module
from llfp.ir.names import symbols_in_text
from llfp.ir.spelling import print_attributes, words
from llfp.ir.types import VOID, ArrayType, FloatType, IntType, PointerType, StructType, Type, VectorType
from llfp.semantics.function_flags import implied_flags
from llfp.semantics.library.recognition import definition_of
from llfp.semantics.state.values import lane_types

NAME = "llfp.subject"
ARRAY_LENGTH = 8
"""How many elements stand behind a pointer that is indexed by a variable."""
_LANE_LIMIT = 256
_PASSING = frozenset(
    {"signext", "zeroext", "inreg", "byval", "sret", "align", "swiftself", "swiftasync", "nest", "byref"}
)
_UNTESTABLE_CALLS = {
    **dict.fromkeys(("feenableexcept", "llvm.trap", "llvm.debugtrap", "llvm.ubsantrap"), "a trap"),
    "__errno_location": "the library's use of errno",
}
_LICENCE_ATTRIBUTES = {
    '"unsafe-fp-math"': REWRITE_FLAGS | {"nsz"},
    '"approx-func-fp-math"': frozenset({"afn"}),
    '"less-precise-fpmad"': frozenset({"contract"}),
}
_FLUSH_BITS = {
    ("x86", "preserve-sign", "preserve-sign"): 0x8040,
    ("x86", "preserve-sign", "ieee"): 0x8000,
    ("x86", "ieee", "preserve-sign"): 0x40,
    ("arm", "preserve-sign", "preserve-sign"): 1 << 24,
}
"""FTZ and DAZ in MXCSR, and FZ in FPCR, by the output and input modes."""
_COST_OF_BOUNDS = 10
_SAVED_STATE = re.compile(r"fe[gs]et(env|mode|exceptflag)|feholdexcept|feupdateenv|llvm\.[gs]et\.fp(env|mode)")


def _mentioned(function: Function) -> tuple[list[Function], set[str]]:
    """The function with those that it may call, and every symbol that they name."""
    functions, names = [function], {function.name}
    for each in functions:
        for name in sorted(set(symbols_in_text(each.text)) - names):
            names.add(name)
            functions += [each.module.functions[name]] if name in each.module.functions else []
    return functions, names


def _operation_name(instruction: Instruction) -> str:
    if op := decode(instruction):
        return op.name
    return (instruction.callee_name and definition_of(instruction.callee_name, instruction, True)) or ""


def _has_licence(instruction: Instruction) -> bool:
    is_power = _operation_name(instruction) == "powi"  # It may be multiplied out in any order.
    return bool(instruction.flags & REWRITE_FLAGS) or "fpmath" in instruction.metadata or is_power


def _implied_flags(function: Function) -> set[str]:
    licences = (flags for name, flags in _LICENCE_ATTRIBUTES.items() if is_true(function.attributes, name))
    return implied_flags(function).union(*licences)


def _with_denormal_modes(subject: Subject, functions: list[Function], target: Platform) -> Subject:
    """A processor has one mode for all the functions, and it reaches only `float` and `double`."""
    declared = [declared_denormal_modes(each.attributes) for each in functions if each.is_definition]
    general, single = {each[:2] for each in declared}, {each[2:] if each[2] else each[:2] for each in declared}
    flushing = {
        f for f in IEEE_FORMATS for each in (single if f is FLOAT else general) if set(each) - {"ieee", "dynamic"}
    }
    modes = {declared[0][:2]} | (general | single) - {("dynamic", "dynamic")}
    bits = _FLUSH_BITS.get((target.hardware.name, *modes.pop()), 0) if len(modes) == 1 else 0
    unmatched = flushing - {FLOAT, DOUBLE} if bits else flushing
    return replace(subject, flush_bits=bits, flushing=frozenset(flushing), unmatched=frozenset(unmatched))


def _refuse_what_has_no_one_answer(function: Function) -> None:
    locations, saved = Locations(function), set()
    for each in function.instructions():
        name = intrinsic_name(each.callee_name or "")
        declared = function.module.functions.get(name)
        if declared and declared.is_definition:
            continue
        operation = _operation_name(each).removeprefix("C ")
        if operation in APPROXIMATE | {"cabs"} and not (_has_licence(each) or _implied_flags(function) & REWRITE_FLAGS):
            raise UnsupportedError(f"the accuracy of the library's `{operation}`", each.span)
        if name in _UNTESTABLE_CALLS or each.opcode.startswith("ptrto"):
            raise UnsupportedError(_UNTESTABLE_CALLS.get(name, "a real address") + " in running code", each.span)
        if _SAVED_STATE.fullmatch(name):
            saved |= {locations.of(v).object for v in each.operands if isinstance(v.type, PointerType)}
            saved |= {f"%{each.name}"} if name.startswith("llvm.get") else set()
            if name.startswith("llvm.set") and not (
                isinstance(each.operands[0], Local) and f"%{each.operands[0].name}" in saved
            ):
                raise UnsupportedError("the target's encoding of the environment", each.span)
    for each in function.instructions():
        looks = each.opcode != "getelementptr" and not each.call
        if looks and any(locations.of(value).object in saved - {""} for value in used_values(each)):
            raise UnsupportedError("the target's encoding of the environment", each.span)
    if saved & {f"%{each.name}" for each in function.parameters}:
        raise UnsupportedError("an environment in an argument", function.span)


def _accesses(function: Function) -> Iterator[tuple[Instruction, int, Type]]:
    """Each load and store, the place of its pointer, and its type."""
    for each in function.instructions():
        if each.opcode in ("load", "store"):
            yield each, each.opcode == "store", each.type if each.opcode == "load" else each.operands[0].type


def _pointee(functions: list[Function], name: str, layout: DataLayout) -> dict[int, Type]:
    """What a pointer parameter is taken to point to, by offset: the fields that are accessed, or else an array."""
    locations, fields, others = Locations(functions[0]), {}, []
    for instruction, place, type_ in _accesses(functions[0]):
        where = locations.of(instruction.operands[place], type_)
        if where.base == f"%{name}" and where.offset >= 0:
            fields[where.offset] = type_
        elif where.object == f"%{name}":
            others.append(type_)
    if not fields:  # It goes through a phi, a local or a callee.
        everywhere = [type_ for each in functions for _, _, type_ in _accesses(each)]
        others += sorted(everywhere, key=lambda each: not isinstance(each, FloatType))
    if others := [each for each in others if not isinstance(each, PointerType)]:
        [element, *_] = lane_types(others[0])
        return {at * layout.alloc_size(element): element for at in range(max(ARRAY_LENGTH, len(lane_types(others[0]))))}
    if any(low + layout.store_size(fields[low]) > high for low, high in pairwise(sorted(fields))):
        raise UnsupportedError(f"memory behind %{name} that is accessed in overlapping pieces", functions[0].span)
    return dict(sorted(fields.items()))


class _Builder:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.parameters: list[tuple[str, Number]] = []
        self.results: list[tuple[str, Number, str]] = []

    def emit(self, instruction: str) -> str:
        self.lines.append(f"%v{len(self.lines)} = {instruction}")
        return f"%v{len(self.lines) - 1}"

    def given(self, label: str, type_: Type) -> str:
        """A value that is put together from new parameters."""
        if (parts := _parts(type_)) is None:
            self.parameters.append((label, _number(type_)))
            return f"%a{len(self.parameters) - 1}"
        value = "poison"
        for at, part in enumerate(parts):
            field = f"{type_} {value}, {part} {self.given(f'{label}[{at}]', part)}"
            value = self.emit(
                f"insertelement {field}, i32 {at}" if isinstance(type_, VectorType) else f"insertvalue {field}, {at}"
            )
        return value

    def observe(self, label: str, type_: Type, value: str) -> None:
        if (parts := _parts(type_)) is None:
            self.results.append((label, _number(type_), value))
        for at, part in enumerate(parts or ()):
            how = (
                f"extractelement {type_} {value}, i32"
                if isinstance(type_, VectorType)
                else f"extractvalue {type_} {value},"
            )
            self.observe(f"{label}[{at}]", part, self.emit(f"{how} {at}"))

    def definition(self, attribute: str) -> str:
        type_, value = return_type([each for _, each, _ in self.results]), "poison"
        for at, (_, field, name) in enumerate(self.results):
            value = name if len(self.results) == 1 else self.emit(f"insertvalue {type_} {value}, {field} {name}, {at}")
        parameters = ", ".join(f"{each} %a{at}" for at, (_, each) in enumerate(self.parameters))
        body = "".join(f"  {line}\n" for line in (*self.lines, f"ret {type_} {value if self.results else '{}'}"))
        return f"\ndefine {type_} @{NAME}({parameters}){attribute} {{\n{body}}}\n"


def _parts(type_: Type) -> list[Type] | None:
    if len(lane_types(type_)) > _LANE_LIMIT or (isinstance(type_, VectorType) and type_.scalable):
        raise UnsupportedError(f"running code on a {type_}")
    if isinstance(type_, StructType):
        return list(type_.fields)
    return [type_.element] * type_.count if isinstance(type_, VectorType | ArrayType) else None


def _number(type_: Type) -> Number:
    if not isinstance(type_, IntType | FloatType) or type_ == FloatType(DOUBLE_DOUBLE):
        raise UnsupportedError(f"a {type_} as a result or within an argument of running code")
    return type_


def _variables(module: Module, names: set[str]) -> list[str]:
    return [name for name, each in module.globals.items() if name in names and each.initializer and not each.constant]


def adapted(function: Function, target: Platform) -> Subject:
    """Raises `UnsupportedError` for a function whose outcome the model does not fix."""
    functions, names = _mentioned(function)
    for each in functions:
        _refuse_what_has_no_one_answer(each)
    if function.variadic:
        raise UnsupportedError("running a variadic function", function.span)
    layout, builder, arguments, cells = DataLayout(target.data_layout), _Builder(), [], []
    for parameter in function.parameters:
        label = f"%{parameter.name}"
        if isinstance(parameter.type, PointerType):
            fields = _pointee(functions, parameter.name, layout)
            size = max([64, *(offset + layout.store_size(each) for offset, each in fields.items())])
            size = max(size, byte_count(parameter.attributes, "dereferenceable"))
            value = builder.emit(f"alloca [{size} x i8], align 64")
            for offset, type_ in fields.items():
                cell = (f"*({label}+{offset})", type_, builder.emit(f"getelementptr i8, ptr {value}, i64 {offset}"))
                builder.lines.append(f"store {type_} {builder.given(cell[0], type_)}, ptr {cell[2]}, align 1")
                cells.append(cell)
        else:
            value = builder.given(label, parameter.type)
        passing = {key: each for key, each in parameter.attributes.items() if key in _PASSING}
        arguments.append(words(parameter.type, print_attributes(passing), value))
    is_strict = "strictfp" in function.attributes
    attribute = " strictfp" * is_strict
    convention = re.search(r"\b(\w+cc(?:\(\d+\))?|cc ?\d+|\w+_pcs|aarch64_sme_\w+)(?!\w)", function.qualifiers)
    extension = print_attributes({key: "" for key in function.return_attributes if key in _PASSING})
    call = words(
        "call",
        convention and convention[0],
        extension,
        function.return_type,
        f"@{function.name}({', '.join(arguments)}){attribute}",
    )
    if function.return_type == VOID:
        builder.lines.append(call)
    else:
        builder.observe("result", function.return_type, builder.emit(call))
    variables = _variables(function.module, names)
    for each_variable in (function.module.globals[name] for name in variables):
        lanes = lane_types(each_variable.type)
        if len(lanes) <= _LANE_LIMIT and not any(isinstance(lane, PointerType) for lane in lanes):
            cells.append((f"@{each_variable.name}", each_variable.type, f"@{each_variable.name}"))
    for label, type_, pointer in cells:
        builder.observe(label, type_, builder.emit(f"load {type_}, ptr {pointer}, align 1"))
    text = cut_down(function.module, [function.name])
    if is_strict and any(re.match(r"fe(set|update)|llvm\.(re)?set\.", name) for name in names):
        builder.observe("fegetround()", IntType(32), builder.emit("call i32 @fegetround() strictfp"))
        text += "" if "fegetround" in names else "declare i32 @fegetround()\n"
    operations = [op for each in functions for op in map(decode, each.instructions()) if op and op.name not in BITWISE]
    implied = frozenset[str]().union(*map(_implied_flags, functions))
    instructions = (instruction for each in functions for instruction in each.instructions())
    is_rewritable = bool(implied & REWRITE_FLAGS) or any(map(_has_licence, instructions))
    subject = Subject(
        NAME,
        "",
        text + builder.definition(attribute),
        tuple(each for _, each in builder.parameters),
        tuple(each for _, each, _ in builder.results),
        (*(label for label, _ in builder.parameters), *(label for label, _, _ in builder.results)),
        modes=C_MODES if is_strict else (NEAREST,),
        keeps_flags=is_strict and not is_rewritable,
        adds_no_flags=all(each.exceptions != "ignore" for each in operations),
        open_flags=frozenset({"inexact"} if any(op.name in INEXACT_IS_OPEN for op in operations) else ()),
        variables=tuple(variables),
        shown=function.name,
        platform=target,
        is_rewritable=is_rewritable,
        implied_flags=implied,
    )
    try:
        return _measured(_with_denormal_modes(subject, functions, target), target)
    except UnsupportedError as error:  # Its place is in the adapted text, which the user has never seen.
        raise UnsupportedError(error.construct.removesuffix(", in a batch")) from None


def _measured(subject: Subject, target: Platform) -> Subject:
    try:
        traced = batch_of(subject, target, target.hardware).traced(NEAREST, on_hardware=True)
    except UnsupportedError as error:
        if "loop" not in error.construct:
            raise
        return replace(subject, runs_whole=False)
    return replace(subject, steps=len(traced.steps) * (_COST_OF_BOUNDS if subject.is_rewritable else 1) + 1)
