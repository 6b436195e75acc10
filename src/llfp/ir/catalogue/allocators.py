"""The functions that allocate and free memory on the heap: C's and C++'s by name, and Rust's by their attributes."""

from collections.abc import Sequence
from typing import NamedTuple

from llfp.ir.catalogue.c_library import c_library
from llfp.ir.catalogue.headers import convention
from llfp.ir.layout import layout_of
from llfp.ir.model import Attributes, Function, Instruction
from llfp.ir.types import POINTER, VOID, IntType

ALLOCATION_ATTRIBUTES = ("allockind", "allocsize", '"alloc-family"', "allocptr", "allocalign")
_RUST = "__rust_alloc"
_PLAIN = frozenset({
    "align", "allocalign", "allocptr", "captures", "dereferenceable", "dereferenceable_or_null", "nocapture", "nonnull",
    "noundef", "range", "readonly",
})  # fmt: skip


class Allocator(NamedTuple):
    family: str
    parameters: str
    """A letter for each: n a factor of the size, a the alignment, p the pointer to free, o its size, t `nothrow`."""
    is_zeroed: bool = False

    @property
    def allocates(self) -> bool:
        return "n" in self.parameters

    @property
    def frees(self) -> bool:
        return "p" in self.parameters

    @property
    def is_operator(self) -> bool:
        return self.family.startswith("_Z")

    @property
    def throws(self) -> bool:
        return self.is_operator and self.allocates and "t" not in self.parameters

    def places(self, letter: str) -> list[int]:
        return [place for place, each in enumerate(self.parameters) if each == letter]

    @property
    def kinds(self) -> set[str]:
        """The words of its `allockind`."""
        if not self.allocates:
            return {"free"}
        contents = {"zeroed" if self.is_zeroed else "uninitialized"}
        return {"realloc" if self.frees else "alloc", *contents, *["aligned"] * ("a" in self.parameters)}


def _operators() -> dict[str, Allocator]:
    found = {}
    for new, delete in (("_Znw", "_ZdlPv"), ("_Zna", "_ZdaPv")):
        for aligned, a in (("", ""), ("St11align_val_t", "a")):
            family = f"{new}m{aligned}"
            found[delete + aligned] = Allocator(family, "p" + a)
            for size in "mj":
                found[new + size + aligned] = Allocator(family, "n" + a)
                found[f"{new}{size}{aligned}RKSt9nothrow_t"] = Allocator(family, f"n{a}t")
                found[delete + size + aligned] = Allocator(family, "po" + a)
    return found


_BY_NAME = {
    "malloc": Allocator("malloc", "n"),
    "calloc": Allocator("malloc", "nn", is_zeroed=True),
    "realloc": Allocator("malloc", "pn"),
    "aligned_alloc": Allocator("malloc", "an"),
    "free": Allocator("malloc", "p"),
    **_operators(),
}
_OF_RUST = (
    Allocator(_RUST, "na"), Allocator(_RUST, "na", is_zeroed=True), Allocator(_RUST, "poan"), Allocator(_RUST, "poa"),
)  # fmt: skip


def _words(marks: Attributes, name: str) -> list[str]:
    return marks.get(name, "").replace(" ", "").strip('"').split(",") if name in marks else []


def _is_described_by(row: Allocator, marks: Attributes, parameters: Sequence[Attributes]) -> bool:
    """Whether the attributes of a declaration or a call say nothing else of it than the row does."""
    kinds, sizes = _words(marks, "allockind"), sorted(_words(marks, "allocsize"))
    return (
        row.kinds.issuperset(kinds)
        and sizes in ([], list(map(str, row.places("n"))))
        and _words(marks, '"alloc-family"') in ([], [row.family])
        and len(parameters) == len(row.parameters)
        and all(
            _PLAIN.issuperset(each)
            and (letter == "p" or "allocptr" not in each)
            and (letter == "a" or "allocalign" not in each)
            for letter, each in zip(row.parameters, parameters, strict=True)
        )
    )


def declared_allocator(declared: Function) -> Allocator | None:
    """What a declaration stands for, unless a call says that it is not built in."""
    module, marks = declared.module, declared.attributes
    if _words(marks, '"alloc-family"') == [_RUST]:
        kinds = set(_words(marks, "allockind")) | {"uninitialized"}
        row = next((each for each in _OF_RUST if each.kinds | {"uninitialized"} == kinds), None)
    else:
        row = _BY_NAME.get(declared.name) if c_library(module.triple).name != "none" else None
    if not row or declared.is_definition or declared.variadic or convention(declared.qualifiers):
        return None
    size = IntType(layout_of(module).index_width())
    types = [POINTER if row.allocates else VOID, *(POINTER if each in "pt" else size for each in row.parameters)]
    is_typed = types == [declared.return_type, *(each.type for each in declared.parameters)]
    return row if is_typed and _is_described_by(row, marks, [each.attributes for each in declared.parameters]) else None


def allocator_of(caller: Function, call: Instruction) -> Allocator | None:
    """The allocator that a call means. An operator of C++ can be replaced, so only a `builtin` call of it counts."""
    site, name = call.call, call.callee_name or ""
    if not site or not (name in _BY_NAME or "__rust_" in name):
        return None
    declared = caller.module.functions.get(name)
    if not declared or not (row := declared_allocator(declared)):
        return None
    if "builtin" not in site.attributes:
        is_barred = row.family != _RUST and caller.attributes.keys() & {'"no-builtins"', f'"no-builtin-{name}"'}
        if is_barred or row.is_operator or "nobuiltin" in site.attributes | declared.attributes:
            return None
    types = [declared.return_type, *(each.type for each in declared.parameters)]
    is_plain = types == [call.type, *(each.type for each in call.operands)] and not site.variadic_signature
    is_plain &= not convention(site.convention) and site.tail != "musttail"
    return row if is_plain and _is_described_by(row, site.attributes, site.argument_attributes) else None


def is_only_built_in(declared: Function, callers: Sequence[Function]) -> bool:
    """Whether these functions call it, and always mean an allocator."""
    calls = [(f, each) for f in callers for each in f.instructions() if each.callee_name == declared.name]
    return bool(calls) and all(allocator_of(*each) for each in calls)
