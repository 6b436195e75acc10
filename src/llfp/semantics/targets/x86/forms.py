"""The forms that one x86 instruction takes: scalar or packed, of each width, masked, and with a rounding control."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from llfp.ieee.formats import HALF
from llfp.ieee.rounding import DOWNWARD, NEAREST, TOWARD_ZERO, UPWARD
from llfp.ir.types import IntType
from llfp.semantics.operation import Definition, Operation
from llfp.semantics.state.values import Float, Int, Lane, Lanes, LaneType, lane_types
from llfp.semantics.targets.flags import flagged
from llfp.semantics.targets.generic import apply, unknown_function
from llfp.semantics.targets.masks import merge
from llfp.semantics.targets.signatures import Intrinsics
from llfp.terms.bits import extract
from llfp.terms.term import TRUE, constant

SIZES = (128, 256, 512)
ELEMENTS = {"h": "half", "s": "float", "d": "double"}
"""By the last letter of a mnemonic."""
WIDTHS = {"half": 16, "bfloat": 16, "float": 32, "double": 64, "i8": 8, "i16": 16, "i32": 32, "i64": 64}

_MODES = (NEAREST, DOWNWARD, UPWARD, TOWARD_ZERO)
CURRENT_MODE, NO_EXCEPTIONS = 4, 8
_CONTROLS = (CURRENT_MODE, *range(NO_EXCEPTIONS, NO_EXCEPTIONS + CURRENT_MODE + 1))


def mode_of(control: int) -> int | None:
    """The rounding mode that a control word or an immediate names, unless it is the current one."""
    return None if control & CURRENT_MODE else _MODES[control & 3]


class Vector(NamedTuple):
    element: str
    bits: int = 128

    @property
    def lanes(self) -> int:
        return self.bits // WIDTHS[self.element]

    @property
    def integers(self) -> "Vector":
        return Vector(f"i{WIDTHS[self.element]}", self.bits)

    @property
    def booleans(self) -> str:
        return f"<{self.lanes} x i1>"

    def __str__(self) -> str:
        return f"<{self.lanes} x {self.element}>"


class Form(NamedTuple):
    """A spelling of an instruction, with `{}` for its mnemonic."""

    name: str
    vector: Vector
    is_scalar: bool = False

    @property
    def control(self) -> str:
        """The role of a control word, which AVX-512 has in its scalar and its widest forms."""
        return "r" * (self.is_scalar or self.vector.bits == 512)


SSE = [
    Form(f"{family}.{{}}.{kind}{letter}", Vector(ELEMENTS[letter]), kind == "s")
    for family, letter in (("sse", "s"), ("sse2", "d"))
    for kind in "sp"
]
AVX = [Form(f"avx.{{}}.p{letter}.256", Vector(ELEMENTS[letter], 256)) for letter in "sd"]


def packed_forms(family: str) -> list[Form]:
    """Those of 128 bits in a later family than SSE2, and those of 256."""
    return [*(Form(f"{family}.{{}}.p{letter}", Vector(ELEMENTS[letter])) for letter in "sd"), *AVX]


def family_of(*elements: str) -> str:
    return "avx512fp16" if "half" in elements else "avx512"


def avx512_forms(letters: str = "hsd", sizes: tuple[int, ...] = SIZES, scalar: bool = True) -> Iterator[Form]:
    for letter in letters:
        element = ELEMENTS[letter]
        yield from (Form(f"{family_of(element)}.{{}}.p{letter}.{size}", Vector(element, size)) for size in sizes)
        if scalar:
            yield Form(f"{family_of(element)}.{{}}.s{letter}", Vector(element), is_scalar=True)


class Site(NamedTuple):
    """One lane of a call."""

    op: Operation
    type: LaneType
    place: int
    immediate: int
    mode: int | None

    def apply(self, operation: str | Definition, *lanes: Lane) -> Lane:
        return apply(self.op, operation, self.type, *lanes, mode=self.mode)

    @property
    def immediate_lane(self) -> Int:
        return Int(constant(8, self.immediate))


Compute = Callable[..., Lane]
"""Takes a `Site` and one lane of each operand."""


class Table(Intrinsics):
    def __init__(self) -> None:
        super().__init__("x86")

    def add(self, name: str, define: Definition, *signature: Vector | str) -> None:
        self[self.declare(name, *map(str, signature))] = define

    def add_by_lane(
        self, name: str, compute: Compute, roles: str, result: Vector | str, scalar: bool = False, **types: Vector | str
    ) -> None:
        """An instruction whose lanes are independent. `roles` has a letter for each parameter.

        a, b, c  the operands, of the result's type unless `types` has theirs
        u        the upper lanes of a scalar form's result, which otherwise come from `a`
        i, j     an immediate of 32 bits, or of 8
        k, m     a mask, as an integer or as a vector
        o        the lanes that the mask leaves out, which otherwise are zero
        r        the control word
        """
        given = [types.get(role, result) for role in roles if role in "abc"]
        count = 1 if scalar else min((each.lanes for each in (result, *given) if isinstance(each, Vector)), default=1)
        types = {"i": "#i32", "j": "#i8", "r": "#i32", "k": f"i{max(8, count)}", "m": f"<{count} x i1>"} | types
        parameters = (types.get(role, result) for role in roles)
        self.add(name, partial(_by_lane, compute, roles, scalar), result, *parameters)

    def add_form(self, form: Form, mnemonic: str, compute: Compute, roles: str) -> None:
        self.add_by_lane(form.name.format(mnemonic), compute, roles, form.vector, form.is_scalar)


def _by_lane(compute: Compute, roles: str, is_scalar: bool, op: Operation, *operands: Lanes) -> Lanes:
    given = dict(zip(roles, operands, strict=True))
    results = masked_lanes(op, compute, given, is_scalar)
    upper = given.get("u", given.get("a")) if is_scalar else None
    return with_upper(op, results, upper)


def with_upper(op: Operation, lowest: Lanes, upper: Lanes | None = None) -> Lanes:
    """A whole result. The lanes that are not computed come from an operand, or are zero."""
    rest = (upper or op.machine.filled(op.type))[len(lowest) : len(lane_types(op.type))]
    return [*lowest, *(flagged(op, each) for each in rest)]


def masked_lanes(op: Operation, compute: Compute, given: dict[str, Lanes], is_scalar: bool) -> Lanes:
    """The lanes that an instruction computes, from its parameters by their roles."""
    machine, types = op.machine, lane_types(op.type)
    operands = [given[role] for role in "abc" if role in given]
    immediate = next((op.immediate(given[role][0]) & 255 for role in "ij" if role in given), 0)
    control = op.immediate(given["r"][0]) if "r" in given else CURRENT_MODE
    # Only the controls that an instruction can encode have a meaning, and AVX512-FP16 ignores the denormal modes.
    if machine.world.strict or control not in _CONTROLS or ("fp16" in op.name and op.may_flush(HALF)):
        compute = partial(_not_modelled, control)
    environment, raises, idle = machine.environment, machine.step.raises, given.get("o") or machine.filled(op.type)

    def at(place: int, op: Operation, *lanes: Lane) -> Lane:
        return compute(Site(op, types[place], place, immediate, mode_of(control)), *lanes)

    results = [
        merge(op, _mask_bit(op, given, place), partial(at, place), [each[place] for each in operands], idle[place])
        for place in range(1 if is_scalar else min(map(len, (types, *operands))))
    ]
    if control & NO_EXCEPTIONS:
        machine.environment, machine.step.raises = environment, raises
    return results


def _mask_bit(op: Operation, given: dict[str, Lanes], place: int) -> Int:
    if "k" in given:
        return Int(extract(op.machine.bits_of(given["k"][0]), place, 1), given["k"][0].poison)
    return Int(op.machine.bits_of(given["m"][place]), given["m"][place].poison) if "m" in given else Int(TRUE)


def _not_modelled(control: int, site: Site, *lanes: Lane) -> Lane:
    name = f"{site.op.instruction.callee_name} {site.place} {site.immediate} {control}"
    return unknown_function(site.op, name, site.type, *lanes)


def the_float(lane: Lane) -> Float:
    assert isinstance(lane, Float)
    return lane


def width_of(site: Site) -> int:
    assert isinstance(site.type, IntType)
    return site.type.width
