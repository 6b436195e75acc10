"""A target's loop over scalable vectors, which is proved for every length by following one lane of any number.

That lane stands for one iteration of the source. It needs operations that keep to their lanes, which are listed here,
and accesses that the lanes could make one after the other, which `memory.are_lanes_independent` shows. Its
reductions are totals that pass from lane to lane.
"""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from llfp.errors import UnsupportedError
from llfp.ir.analysis.cfg import natural_loops, reverse_postorder, successors
from llfp.ir.analysis.constants import uniform_bits
from llfp.ir.analysis.reachability import reachable
from llfp.ir.analysis.uses import names_read
from llfp.ir.attributes import vscale_range
from llfp.ir.catalogue.operations import Trait, intrinsics_with
from llfp.ir.model import Block, Function, Instruction, Keyword, Local, Splat, Value
from llfp.ir.opcodes import CASTS, FLOAT_BINARY, INTEGER_BINARY
from llfp.ir.transform.scalable import LONGEST, covers_vscales, is_bounded_by_sve, is_scalable
from llfp.ir.types import StructType, Type, VectorType
from llfp.kernel.simulation.totals import Totals, find_totals, is_reduction, is_splat, name_of

VECTOR_LENGTH, FIRST_SET = "experimental.get.vector.length", "experimental.cttz.elts"
REVERSE = "experimental.vp.reverse"
_OF_RISCV, _ANY = 1024, (1 << 32) - 1
BOUNDED = "`vscale` is taken to fit 32 bits, as the bounds of a `vscale_range` do"
_DIVISIONS = frozenset({"udiv", "sdiv", "urem", "srem"})
LANEWISE = frozenset({
    *CASTS, *FLOAT_BINARY, *INTEGER_BINARY, "fneg", "icmp", "fcmp", "select", "phi", "freeze", "getelementptr",
    *(each for each in intrinsics_with(Trait.FLOAT | Trait.PURE) if not each.startswith("vector.")), "stepvector",
})  # fmt: skip
_ACCESSES = frozenset({"load", "store", "masked.load", "masked.store", "masked.gather", "masked.scatter"})
_KEEP_THE_LANE = {
    "stepvector", "add", "sub", "mul", "trunc", "zext", "sext", "getelementptr", "sitofp", "uitofp", *FLOAT_BINARY,
}  # fmt: skip
_REDUCED = "fadd fmul fmax fmin fmaximum fminimum add mul and or xor smax smin umax umin".split()  # noqa: SIM905
WITH_LENGTH = {
    **{f"vp.{each}": f"masked.{each}" for each in ("load", "store", "gather", "scatter")},
    **{f"vp.{each}": each for each in _DIVISIONS},
    **{f"vp.reduce.{each}": f"vector.reduce.{each}" for each in _REDUCED},
    **dict.fromkeys(("vp.merge", "vp.select"), "select"),
    REVERSE: REVERSE,
}
"""What each of these is in the lanes below its explicit length."""


class Strip(NamedTuple):
    header: str
    """The loop's only block."""
    least_lanes: int
    """How many lanes its vectors have for each unit of `vscale`."""
    vscales: tuple[int, int]
    length: str | None
    """The register that says how many lanes an iteration takes, unless it takes all."""
    totals: Totals
    reversed: frozenset[str | None]
    """The pointers of the accesses that take their lanes from the last to the first. `REVERSE` is then a copy."""

    @property
    def is_bounded(self) -> bool:
        """By an attribute or an architecture, which also make `vscale` a power of two."""
        return self.vscales[1] < _ANY


def _scalable_types(instruction: Instruction) -> list[Type]:
    types = instruction.type, instruction.element_type, *(each.type for each in instruction.operands)
    return [each for each in types if each and is_scalable(each)]


def _keeps_to_its_lane(each: Instruction, strip: Strip, definitions: dict[str | None, Instruction]) -> bool:
    name, site = name_of(each), each.call
    used = (definitions.get(value.name) for value in each.operands if isinstance(value, Local))
    if each.name in strip.totals.variables:
        return True
    if any(one and one.opcode == "insertelement" and is_scalable(one.type) for one in used):
        return is_splat(each, definitions)
    if site and any("noundef" in marks for marks in (site.return_attributes, *site.argument_attributes)):
        return False  # nothing is known of the lanes that are not taken
    if name in WITH_LENGTH:
        is_whole = WITH_LENGTH[name] not in _DIVISIONS or uniform_bits(each.operands[2], ()) == 1
        return is_whole and getattr(each.operands[-1], "name", None) == strip.length is not None
    if is_reduction(each):
        return strip.length is None or each.name in strip.totals.finals
    if name in _ACCESSES or name in _DIVISIONS:
        return strip.length is None and "noundef" not in each.metadata and not each.flags & {"volatile", "atomic"}
    return name in LANEWISE or name == "insertelement"


def _counts_down(loop: Block, length: Instruction) -> bool:
    """Whether the count that is left goes down by each length. A lane that is once left out then stays so."""
    definitions = {each.name: each for each in loop.instructions}

    def made(value: Value) -> Instruction | None:
        return definitions.get(value.name) if isinstance(value, Local) else None

    left = made(length.operands[0])
    less = left and left.opcode == "phi" and made(left.operands[left.labels.index(loop.name)])
    if not (less and less.opcode == "sub" and made(less.operands[0]) is left and (step := made(less.operands[1]))):
        return False
    return step is length or (step.opcode == "zext" and made(step.operands[0]) is length)


def _hides_the_lane(target: Function, body: Block) -> bool:
    """Whether something before the loop makes an unknown of a lane's number, which all lanes would seem to share."""
    varying = set[str | None]()
    for each in (one for block in reverse_postorder(target.blocks) if block is not body for one in block.instructions):
        if name_of(each) == "stepvector" or not varying.isdisjoint(names_read(each)):
            varying.add(each.name)
            is_scaled = each.opcode == "shl" and uniform_bits(each.operands[1], ()) is not None
            if name_of(each) not in _KEEP_THE_LANE and not is_scaled:
                return True
    return False


def _reversed_pointers(body: Block) -> frozenset[str | None]:
    """Each reversal must lead out of a load, or into accesses whose other vectors are reversed or uniform too."""
    made = {each.name: each for each in body.instructions}
    reversals = {name for name, each in made.items() if name_of(each) == REVERSE}

    def users(name: str | None) -> list[Instruction]:
        return [each for each in body.instructions if name in names_read(each)]

    def pointer(access: Instruction) -> str | None:
        return getattr(access.operands[name_of(access) == "vp.store"], "name", None)

    loads = {n for n, e in made.items() if name_of(e) == "vp.load" and any(one.name in reversals for one in users(n))}
    outgoing = {name for name in reversals if getattr(made[name].operands[0], "name", "") not in loads}
    accesses = {*map(made.__getitem__, loads), *(each for name in outgoing for each in users(name))}
    vectors = (value for each in accesses for value in each.operands if is_scalable(value.type))
    is_plain = (
        all(name_of(each) in ("vp.load", "vp.store") and pointer(each) for each in accesses)
        and all(getattr(each, "name", "") in outgoing or uniform_bits(each, ()) is not None for each in vectors)
        and all(name_of(each) == "vp.store" or each.name in loads for each in accesses)
        and all(each.name in reversals for name in loads for each in users(name))
        and all(uniform_bits(made[name].operands[1], ()) == 1 and not made[name].flags for name in reversals)
    )
    pointers = frozenset(map(pointer, accesses) if is_plain else ())
    if not is_plain or any(_scalable_types(e) and e not in accesses for name in pointers for e in users(name)):
        raise UnsupportedError("this use of scalable vectors")
    return pointers


def _vscales(source: Function) -> tuple[int, int]:
    """Those that its attribute and its architecture allow."""
    least, most = vscale_range(source)
    longest = LONGEST if is_bounded_by_sve(source) else _OF_RISCV if source.module.triple.startswith("riscv") else _ANY
    return least, max(least, min(most or longest, longest))


def find_strip(source: Function, target: Function) -> Strip | None:
    """None if the target has no scalable vectors. Raises `UnsupportedError` unless they are as the rule needs them."""
    blocks = {block: [each for each in block.instructions if _scalable_types(each)] for block in target.blocks}
    if not any(blocks.values()):
        return None
    refusal = UnsupportedError("this use of scalable vectors")
    every = [each for found in blocks.values() for each in found]
    counts = {getattr(type_, "count", 0) * isinstance(type_, VectorType) for e in every for type_ in _scalable_types(e)}
    loops = [each for each in natural_loops(target).loops if any(blocks[block] for block in each.blocks)]
    if len(counts) != 1 or 0 in counts or len(loops) != 1 or len(loops[0].blocks) != 1 or loops[0].depth != 1:
        raise refusal
    body, (count,) = loops[0].header, counts
    lengths = [each for each in target.instructions() if name_of(each) == VECTOR_LENGTH]
    length = lengths[0].name if lengths else None
    totals = find_totals(source, target, body, length)
    strip = Strip(body.name, count, _vscales(source), length, totals, _reversed_pointers(body))
    if lengths:
        is_of_these = [*map(uniform_bits, lengths[0].operands[1:])] == [count, 1] and lengths[0] in body.instructions
        carries = any(each.opcode == "phi" and each.name not in totals.variables for each in blocks[body])
        if len(lengths) > 1 or not is_of_these or (carries and not _counts_down(body, lengths[0])):
            raise refusal
    after = set(reachable([body], successors(target).__getitem__)) - {body}
    outside = (each for block, found in blocks.items() if block is not body for each in found)
    if any(each.name not in totals.finals for block in after for each in blocks[block]):
        raise refusal
    if any(name_of(each) in {*_ACCESSES, *_DIVISIONS, *WITH_LENGTH} for each in outside):
        raise refusal
    definitions = {each.name: each for each in target.instructions()}
    if _hides_the_lane(target, body):
        raise refusal
    if any(is_scalable(each.element_type) for each in every) or not covers_vscales(source, target):
        raise refusal
    if not all(_keeps_to_its_lane(each, strip, definitions) and _has_one_lane(each) for each in every):
        raise refusal
    return strip


def _has_one_lane(instruction: Instruction) -> bool:
    """Whether it has no fixed vector beside its scalable ones, and makes no scalar of them but a total."""
    types = instruction.type, *(each.type for each in instruction.operands)
    if any(isinstance(each, VectorType | StructType) and not is_scalable(each) for each in types):
        return False
    is_stored = name_of(instruction).endswith(("store", "scatter"))
    return is_scalable(instruction.type) or is_stored or is_reduction(instruction)


def _of_one_lane(value: Value) -> Value:
    if not isinstance(value.type, VectorType) or not value.type.scalable:
        return value
    if not isinstance(value, Local | Keyword | Splat):
        raise UnsupportedError("this use of scalable vectors")
    return replace(value, type=VectorType(1, value.type.element))


def with_one_lane(instruction: Instruction) -> Instruction:
    """A copy in which each scalable vector has one lane."""
    type_ = _of_one_lane(Keyword(instruction.type, "poison")).type
    return replace(instruction, type=type_, operands=list(map(_of_one_lane, instruction.operands)))
