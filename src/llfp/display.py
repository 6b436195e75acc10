"""Values as a user reads them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from llfp.ieee.decimals import kind_of, to_decimal
from llfp.ieee.formats import DOUBLE_DOUBLE
from llfp.ieee.targets import EXCEPTION_NAMES
from llfp.ir.demangling import display_name
from llfp.semantics.state.values import Float, Int, Lane
from llfp.semantics.state.world import CONSTANT_BLOCKS, ERRNO_BLOCK, ESCAPED_BLOCKS, LOCAL_BLOCKS, World
from llfp.terms.operations import signed
from llfp.terms.term import UNDEF, Term

Values = Mapping[Term, int]

_SYMBOL = re.compile(r'"[^"]*"|\S+')  # A constant's block is named by its contents too.


@dataclass(frozen=True)
class Shown:
    """One scalar as a user reads it. `bits` and `kind` (its class) are empty where they say nothing, as for poison."""

    text: str
    bits: str = ""
    kind: str = ""


def terms_shown(lanes: Sequence[Lane]) -> list[Term]:
    """The terms whose values `show` needs."""
    return [term for lane in lanes for term in (*lane.terms(), *([lane.bits] if isinstance(lane, Float) else ()))]


def _hexadecimal(value: int, width: int) -> str:
    return f"0x{value:0{-(-width // 4)}X}"


def place_name(world: World, block: int, offset: int) -> str:
    if not block:
        return "null" if not offset else f"address {offset:#x}"
    symbols = (_SYMBOL.match(name) for name, number in world.blocks.items() if number == block)
    known = "errno" if block == ERRNO_BLOCK else next((display_name(each[0]) for each in symbols if each), None)
    is_local = block >= LOCAL_BLOCKS or ESCAPED_BLOCKS <= block < CONSTANT_BLOCKS
    local = f"local {block % ESCAPED_BLOCKS}" if is_local else None
    name = known or local or f"object {block}"
    return f"{name}{signed(offset, world.offset_width):+d}" if offset else name


def show(world: World, lane: Lane, values: Values) -> Shown:
    if values[lane.poison]:
        return Shown("poison")
    chosen = " (from undef)" if any(term.depends & UNDEF for term in lane.terms()) else ""
    if isinstance(lane, Int):
        value, width = values[lane.bits], lane.bits.sort
        text = ("false", "true")[value] if width == 1 else str(signed(value, width))
        return Shown(text + chosen, "" if width == 1 else _hexadecimal(value, width))
    if not isinstance(lane, Float):
        return Shown(place_name(world, values[lane.block], values[lane.offset]))
    f, stored = lane.format, values[lane.bits]
    bits = values[lane.number]
    if f.is_nan(bits):
        bits = values[lane.nan_sign] * f.sign_bit | f.infinity | values[lane.nan_fraction]
    text, kind = to_decimal(f, bits), kind_of(f, bits)
    if f is DOUBLE_DOUBLE:
        text += f" + {to_decimal(f, stored >> 64)}" if stored >> 64 & ~f.sign_bit else ""
    elif f.to_stored(bits) != stored:
        kind += ", not canonical"
    return Shown(text + chosen, _hexadecimal(stored, f.stored_width), kind)


def flag_names(flags: Sequence[Term], values: Values) -> tuple[str, ...]:
    return tuple(name for name, flag in zip(EXCEPTION_NAMES, flags, strict=True) if values[flag])
