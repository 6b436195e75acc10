"""Tables of intrinsics with the types that each may be called with, which the reader does not check."""

from collections import defaultdict

from llfp.ir.catalogue.intrinsics import intrinsic_name
from llfp.ir.model import Scalar
from llfp.semantics.float.floating import FloatDefinitions
from llfp.semantics.operation import Operation


class Intrinsics(FloatDefinitions):
    def __init__(self, prefix: str, *parts: "Intrinsics") -> None:
        self.prefix = prefix
        self.forms: dict[str, dict[tuple[str, ...], str]] = defaultdict(dict)
        """For each name in the table: the types of the result and the parameters, and the full name for those."""
        for each in parts:
            self.update(each)
            self.forms.update(each.forms)

    def declare(self, name: str, *types: str) -> str:
        """Note one form of an intrinsic, and give its name in the table. `#` before a type asks for a constant."""
        callee = f"llvm.{self.prefix}.{name}"
        key = intrinsic_name(callee).removeprefix("llvm.")
        self.forms[key][types] = callee
        return key

    def signatures(self) -> dict[str, tuple[str, ...]]:
        """By the full name."""
        return {callee: types for forms in self.forms.values() for types, callee in forms.items()}

    def has_its_types(self, op: Operation) -> bool:
        given = [str(op.type), *("#" * isinstance(each, Scalar) + str(each.type) for each in op.written)]
        return any(
            len(given) == len(types) and all(b in (a, a.lstrip("#")) for a, b in zip(given, types, strict=True))
            for types in self.forms[op.name]
        )
