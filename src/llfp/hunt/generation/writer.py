"""The text of one function as it is written: its style, its values so far, and the spelling of each operation."""

from collections.abc import Sequence
from functools import cache, lru_cache
from random import Random

from llfp.hunt import constants
from llfp.hunt.generation.mix import Mix
from llfp.ieee.formats import QUAD, X87
from llfp.ieee.rounding import MODE_NAMES
from llfp.ir import print_value
from llfp.ir.analysis.constants import format_of
from llfp.ir.analysis.operations import OPCODES
from llfp.ir.catalogue.intrinsics import CONSTRAINED_PREFIX, mangled
from llfp.ir.catalogue.operations import C_FUNCTIONS, OPERATIONS, Trait
from llfp.ir.model import Scalar
from llfp.ir.opcodes import CASTS
from llfp.ir.transform.retyping import C_SUFFIXES
from llfp.ir.types import METADATA, VOID, FloatType, IntType, Type, VectorType, scalar_of

Operand = tuple[Type, str]

_VALUE_FLAGS = ("nnan", "ninf", "nsz") * 2 + ("nnan ninf", "nnan nsz", "ninf nsz", "nnan ninf nsz", "nnan ninf nsz")
_REWRITE_FLAGS = (
    "fast", "fast", "reassoc nsz", "reassoc nsz", "reassoc", "reassoc nnan", "reassoc arcp", "reassoc nsz arcp", "arcp",
    "afn", "afn nnan ninf nsz", "contract",
)  # fmt: skip
_C_NAMES = {each.operation: name for name, each in reversed(C_FUNCTIONS.items()) if not each.signature.strip("fi:")}
_SELDOM_SELECTED = ("minimum", "maximum")
"""Most back ends stop at their constrained and widest forms, which would break every batch. `conform` tries those."""
_C_LETTERS = str.maketrans({"f": "F", "i": "I", ":": ""})


def number_of(type_: Type) -> constants.Number:
    element = scalar_of(type_)
    assert isinstance(element, IntType | FloatType)
    return element


@lru_cache(maxsize=4096)
def literal(type_: Type, bits: int) -> str:
    """A number, or a splat of it."""
    element = scalar_of(type_)
    text = print_value(Scalar(element, bits))
    return text if element is type_ else f"splat ({element} {text})"


@cache
def signature(name: str) -> list[str]:
    """The catalogue's letters for the result and the operands of an operation."""
    row = OPERATIONS[name]
    if form := row.intrinsic or row.constrained:
        return [letter for letter in form.split() if letter not in ("R", "X", "C")]
    return list(C_FUNCTIONS[name].signature.translate(_C_LETTERS))


class Writer:
    def __init__(self, random: Random, mix: Mix) -> None:
        self.random, self.mix = random, mix
        self.lines: list[str] = []
        self.parameters: list[str] = []
        self.declarations: dict[str, str] = {}
        self.values: dict[Type, list[str]] = {}
        """Those that dominate the next instruction."""
        self.block = "entry"
        self._count = 0
        self._constants: dict[Type, list[int]] = {}

        self.element = FloatType(random.choices(list(mix.formats), list(mix.formats.values()))[0])
        self.lanes = random.choice((2, 3, 4, 4, 8) if mix.is_run else (2, 2, 2, 2, 2, 2, 3, 4))
        self.type: Type = VectorType(self.lanes, self.element) if self.has("vector") else self.element
        self.is_strict, self.has_classes, self.has_undef = self.has("strict"), self.has("classes"), self.has("undef")
        self.is_constant = self.has("constant") or (self.is_strict and not mix.is_run and self.chance(0.4))
        self.from_integers = self.has("from integers")
        """Its floats start as whole numbers, and end as integers or tests."""
        self._rewrite_flags = random.choice(_REWRITE_FLAGS) if not self.is_strict and self.has("rewrite flags") else ""
        self._flag_rate = random.choice((0.5, 0.5, 0.9)) if self.has("value flags") else 0.0
        self._rounding = "dynamic" if mix.is_run or self.chance(0.5) else random.choice(MODE_NAMES[:4])
        self._uses_library, self._sets_errno = self.has("libm"), self.has("errno")

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def has(self, trait: str) -> bool:
        return self.random.random() < self.mix.shares[trait]

    def fresh(self, stem: str = "v") -> str:
        self._count += 1
        return f"{stem}{self._count}"

    def offer(self, type_: Type, value: str) -> str:
        self.values.setdefault(type_, []).append(value)
        return value

    def add(self, type_: Type, text: str) -> str:
        name = "%" + self.fresh()
        self.lines.append(f"  {name} = {text}")
        return self.offer(type_, name)

    def do(self, text: str) -> None:
        self.lines.append("  " + text)

    def start(self, block: str) -> None:
        self.lines.append(f"{block}:")
        self.block = block

    def promises(self, type_: Type, rate: float) -> str:
        """The attributes of a parameter or a result, with a space after them."""
        words = "noundef " if self.chance(0.05) else ""
        if self.has_classes and isinstance(scalar_of(type_), FloatType) and self.chance(rate):
            words += f"nofpclass({constants.class_words(constants.some_classes(self.random))}) "
        return words

    def parameter(self, type_: Type, attributes: str | None = None) -> str:
        count = len(self.parameters)
        name = "%" + ("xyzw"[count] if count < 4 else f"a{count}")
        self.parameters.append(f"{type_} {self.promises(type_, 0.7) if attributes is None else attributes}{name}")
        return self.offer(type_, name)

    def _bits(self, type_: constants.Number) -> int:
        """Many folds need a constant twice, or its negation."""
        known = self._constants.setdefault(type_, [])
        if known and self.chance(0.35):
            bits = self.random.choice(known)
            return bits if self.chance(0.65) else constants.negated(type_, bits)
        if self.from_integers and isinstance(type_, FloatType) and self.chance(0.6):
            return constants.ratio(type_.format, constants.whole(self.random))
        known.append(constants.special(self.random, type_))
        return known[-1]

    def constant(self, type_: Type) -> str:
        element = number_of(type_)
        if self.has_undef and self.chance(0.4):
            return self.random.choice(("undef", "undef", "poison"))
        if not isinstance(type_, VectorType) or self.chance(0.65):
            return literal(type_, self._bits(element))
        lanes = [literal(element, self._bits(element)) for _ in range(type_.count)]
        if not self.mix.is_run and self.chance(0.3):
            lanes = [lanes[0]] * type_.count
            lanes[self.random.randrange(type_.count)] = "undef" if self.has_undef else "poison"
        return "<" + ", ".join([f"{element} {each}" for each in lanes]) + ">"

    def flags(self, type_: Type) -> str:
        """Fast-math flags for an instruction on this type, with a space after them."""
        if not isinstance(scalar_of(type_), FloatType):
            return ""
        words = self._rewrite_flags.split() if self._rewrite_flags and self.chance(0.92) else []
        # Flags go wrong where they pass from an instruction that has them to one that has not.
        if self._flag_rate and words != ["fast"] and self.chance(self._flag_rate):
            words += [each for each in self.random.choice(_VALUE_FLAGS).split() if each not in words]
        return " ".join([*words, ""])

    def can_write(self, name: str, type_: Type) -> bool:
        """Whether the operation has a form for this function, on floats of this type."""
        row = OPERATIONS.get(name)
        if self.mix.is_run and name in _SELDOM_SELECTED and (self.is_strict or format_of(type_) in (QUAD, X87)):
            return False
        if row is None or row.constrained:
            return True
        if row.intrinsic:
            return not self.is_strict or bool(row.traits & Trait.BITWISE)
        return type_ in C_SUFFIXES and not self.mix.is_run

    def call(self, callee: str, result: Type, operands: Sequence[Operand], attributes: str = "") -> str:
        if "@" + callee not in self.declarations:
            self.declarations["@" + callee] = f"declare {result} @{callee}({', '.join([str(t) for t, _ in operands])})"
        given = ", ".join([f"{type_} {value}" for type_, value in operands])
        text = f"call {self.flags(result)}{result} @{callee}({given}){' strictfp' * self.is_strict}{attributes}"
        if result is VOID:
            self.do(text)
            return ""
        return self.add(result, text)

    def _intrinsic(self, name: str, result: Type, operands: Sequence[Operand]) -> str:
        callee = mangled(name, (result, *[type_ for type_, _ in operands]))
        assert callee, name
        return self.call(callee, result, operands)

    def operation(self, name: str, result: Type, operands: Sequence[Operand], predicate: str = "") -> str:
        """An operation of the catalogue, as an instruction, an intrinsic, a constrained one or a call of libm."""
        row, (first, value) = OPERATIONS.get(name), operands[0]
        if row and row.constrained and self.is_strict:
            exceptions = self.random.choice(("strict", "strict", "maytrap", "ignore"))
            words = {"C": predicate, "R": f"round.{self._rounding}", "X": f"fpexcept.{exceptions}"}
            extra = [(METADATA, f'!"{words[letter]}"') for letter in row.constrained.split() if letter in words]
            return self._intrinsic(CONSTRAINED_PREFIX + name, result, [*operands, *extra])
        prefers_library = self._uses_library or not (row and (row.intrinsic or row.constrained))
        if prefers_library and name in _C_NAMES and first in C_SUFFIXES:
            attributes = "" if self._sets_errno or self.is_strict else " memory(none)"
            return self.call(_C_NAMES[name] + C_SUFFIXES[first], result, operands, attributes)
        if name in CASTS and not (row and row.intrinsic):
            flags = self.flags(result) if name in ("fpext", "fptrunc") else ""
            flags += "nneg " if name in ("uitofp", "zext") and self.chance(0.1) else ""
            return self.add(result, f"{name} {flags}{first} {value} to {result}")
        if row is None or name in OPCODES:
            given = ", ".join([each for _, each in operands])
            return self.add(result, f"{name} {self.flags(first)}{predicate and predicate + ' '}{first} {given}")
        return self._intrinsic("llvm." + name, result, operands)
