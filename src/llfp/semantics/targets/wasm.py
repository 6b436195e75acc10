"""WebAssembly's intrinsics on floats, from its specification."""

from itertools import product
from typing import cast

from llfp.ir.catalogue.effects import Effect
from llfp.ir.types import IntType
from llfp.semantics.float.conversions import Truncation
from llfp.semantics.float.floating import Arithmetic
from llfp.semantics.memory.contents import type_of
from llfp.semantics.operation import Operation
from llfp.semantics.state.values import Float, Int, Lane, Lanes, choose, lane_types
from llfp.semantics.targets.flags import flagged
from llfp.semantics.targets.generic import apply, compare, refuse_strict
from llfp.semantics.targets.signatures import Intrinsics
from llfp.terms.bits import eq
from llfp.terms.floats import is_zero
from llfp.terms.term import FALSE, Term

DEFINITIONS = Intrinsics("wasm")
has_its_types = DEFINITIONS.has_its_types
_SIGNS = ("signed", "unsigned")
_VECTORS = ("<8 x half>", "<4 x float>", "<2 x double>")


def _declare_all() -> None:
    """Each form stands for one instruction."""
    for sign in _SIGNS:
        for kind, result, given in product(("", "saturate."), ("i32", "i64"), ("float", "double")):
            DEFINITIONS.declare(f"trunc.{kind}{sign}", result, given)
        DEFINITIONS.declare(f"trunc.saturate.{sign}", "<4 x i32>", "<4 x float>")
        DEFINITIONS.declare(f"relaxed.trunc.{sign}", "<4 x i32>", "<4 x float>")
        DEFINITIONS.declare(f"relaxed.trunc.{sign}.zero", "<4 x i32>", "<2 x double>")
    for name, vector in product(("pmin", "pmax", *(f"relaxed.{e}" for e in ("min", "max", "madd", "nmadd"))), _VECTORS):
        DEFINITIONS.declare(name, *[vector] * (4 if "madd" in name else 3))


_declare_all()


def _truncation(op: Operation, x: Float) -> Truncation:
    refuse_strict(op)
    return Truncation(Arithmetic(op).read(x).number, op.width, signed=".signed" in op.name)


@DEFINITIONS.lanewise(*(f"wasm.trunc.{sign}" for sign in _SIGNS))
def truncate(op: Operation, x: Float) -> Int:
    """It traps on what does not fit. Poison may be any number, and no counterexample rests on which."""
    machine = op.machine
    [x] = cast(list[Float], machine.choices.choose_again([x], undef=False))  # the trap and the result see one value
    if machine.may_be_undef([x]):
        machine.cannot_prove("whether a truncation traps depends on undef")
    truncation = _truncation(op, x)
    fails = truncation.fails
    if x.poison is not FALSE:
        machine.doubt(machine.path & x.poison, f"only where `llvm.{op.name}` is given poison")
        fails = choose(x.poison, Int(machine.choices.make("trap", x.poison)), Int(fails)).bits
    if fails is not FALSE:
        machine.emit("call of @llvm.trap", [], sees=None, when=fails)
        machine.does(Effect.NEVER_RETURNS, fails)
        machine.stop_if(fails)
    return Int(truncation.value)


@DEFINITIONS.lanewise(*(f"wasm.trunc.saturate.{sign}" for sign in _SIGNS))
def saturate(op: Operation, x: Float) -> Lane:
    return apply(op, "fptosi.sat" if ".signed" in op.name else "fptoui.sat", IntType(op.width), x)


@DEFINITIONS.lanewise("wasm.pmin", "wasm.pmax")
def pseudo_extremum(op: Operation, x: Float, y: Float) -> Lane:
    """The first operand, unless the second is strictly beyond it."""
    is_beyond, poison = compare(op, "olt" if op.name.endswith("min") else "ogt", y, x)
    return flagged(op, choose(is_beyond, y, x).poisoned(poison))


def _relaxed(op: Operation, agreed: Lane, differs: Term, *operands: Float) -> Lane:
    """Where engines differ, each has its own fixed function."""
    if differs is FALSE:
        return agreed
    machine, type_ = op.machine, type_of(agreed)
    machine.doubt(machine.path & differs, f"only where engines differ on `llvm.{op.name}`")
    bits = machine.world.response(op.name, machine.width_of(type_), *(each.bits for each in operands))
    return choose(differs, flagged(op, machine.lane_from(type_, bits, agreed.poison)), agreed)


@DEFINITIONS.lanewise("wasm.relaxed.min", "wasm.relaxed.max")
def relaxed_extremum(op: Operation, x: Float, y: Float) -> Lane:
    agreed = apply(op, f"{op.name[-3:]}imum", type_of(x), x, y)
    differs = x.is_nan | y.is_nan | (is_zero(x.number) & is_zero(y.number) & (x.sign ^ y.sign))
    return _relaxed(op, agreed, differs, x, y)


@DEFINITIONS.whole(*(f"wasm.relaxed.trunc.{sign}{zero}" for sign in _SIGNS for zero in ("", ".zero")))
def relaxed_truncate(op: Operation, lanes: list[Float]) -> Lanes:
    truncated = ((x, _truncation(op, x)) for x in lanes)
    results = [_relaxed(op, Int(each.value, x.poison), each.fails, x) for x, each in truncated]
    return results + op.machine.filled(op.type)[len(results) :]


@DEFINITIONS.lanewise("wasm.relaxed.madd", "wasm.relaxed.nmadd")
def relaxed_multiply_add(op: Operation, x: Lane, y: Float, z: Float) -> Lane:
    """An engine always fuses, or never."""
    machine, type_ = op.machine, lane_types(op.type)[0]
    x = apply(op, "fneg", type_, x) if "nmadd" in op.name else x
    fused, twice = apply(op, "fma", type_, x, y, z), apply(op, "fadd", type_, apply(op, "fmul", type_, x, y), z)
    assert isinstance(fused, Float) and isinstance(twice, Float)
    machine.doubt(machine.path & ~eq(fused.number, twice.number), f"only where engines differ on `llvm.{op.name}`")
    return choose(machine.world.response(f"{op.name} of {type_} fuses", 1), fused, twice)
