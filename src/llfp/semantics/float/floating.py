"""What surrounds every floating-point operation: value flags, denormal modes, NaN bits and exceptions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from llfp.ieee.formats import INF, NAN, SUB, X87, ZERO, Format
from llfp.ieee.rounding import NEAREST
from llfp.ieee.targets import DIVIDE_BY_ZERO, INEXACT, INVALID, OVERFLOW, TARGETS, UNDERFLOW, Target, target_of
from llfp.ir.catalogue.c_library import c_library
from llfp.ir.catalogue.effects import Effect, ruled_out_at
from llfp.semantics.float import double_double
from llfp.semantics.float.exceptions import Build, Rounded
from llfp.semantics.float.nans import NAN_RULES, NanResult, may_be_nan, signals_on
from llfp.semantics.float.neutral import may_be_dropped
from llfp.semantics.float.strictness import assume_rounding, note_mobility
from llfp.semantics.float.value_flags import flip_zero, hold_to_flags
from llfp.semantics.instructions.accesses import EDOM, ERANGE, set_errno
from llfp.semantics.operation import Definitions, F, Operation
from llfp.semantics.state.environment import IEEE, NO_FLAGS, PRESERVE_SIGN, only_if, union
from llfp.semantics.state.values import Float, Lane, Origin, poison_of
from llfp.terms import floats
from llfp.terms.bits import any_, equals, extract, has_class, ite, zero_flip_of
from llfp.terms.term import FALSE, TRUE, Term, constant

MASK_SWITCHES = frozenset({"feenableexcept", "fedisableexcept", "feholdexcept"})
_MAY_REPORT = frozenset({"logb", "fma", "lrint", "llrint", "lround", "llround"})
_ERRNO_FOR = {INVALID: EDOM, DIVIDE_BY_ZERO: ERANGE}
_ZERO_SIGN_ONLY_IN_ZERO = ("fadd", "fsub", "fmul", "fma")


class Arithmetic:
    """One lane of a floating-point operation. A definition computes its result through this, and raises through it."""

    def __init__(self, op: Operation) -> None:
        self.op, self.machine, self.world = op, op.machine, op.machine.world
        self.mode = op.rounding
        self.raised = list(NO_FLAGS)
        self.tiny = FALSE
        self.when = TRUE
        """The condition on which what is now computed counts, for an operation with several forms."""
        self.errno: list[tuple[Term, int]] = []

    def choice(self, role: str, *context: Term) -> Term:
        return self.machine.choices.make(role, *context)

    def signal(self, exception: int, condition: Callable[[], Term]) -> None:
        op = self.op
        if op.sets_errno and op.name in _MAY_REPORT and exception in _ERRNO_FOR:
            self.may_report(condition(), _ERRNO_FOR[exception])
        if self.world.tracks_flags:
            raised = self.when & condition()
            if exception == INEXACT and (op.instruction.callee_name or "").startswith(("lround", "llround")):
                raised &= self.left_to_library("lround raises inexact", FALSE)
            self.raised[exception] |= raised

    def may_report(self, condition: Term, code: int) -> None:
        """An error that C lets a library report, and glibc does not."""
        if c_library(self.op.function.module.triple).name != "glibc":
            self.errno.append((condition & self.left_to_library(f"{self.op.name} sets errno", FALSE), code))

    def signals(self, x: Float) -> Term:
        return signals_on(self.world.nan_target, x)

    def quiet_compare(self, *operands: Float) -> None:
        self.signal(INVALID, lambda: any_(map(self.signals, operands)))

    def treats_as_signalling(self, context: Term, *operands: Float) -> Term:
        """Whether an operand signals, for an operation that may take a signalling NaN for a quiet one."""
        signalling = any_(map(self.signals, operands))
        if signalling is FALSE or self.op.rules.nan == "ieee" or self.world.nan_target:
            return signalling
        return signalling & self.choice("signalling", context)

    def left_to_library(self, question: str, usually: Term) -> Term:
        """What C leaves to the library: unknown, but the same on both sides. A run takes the usual answer."""
        return usually if self.world.program_start else self.world.response(question, 1)

    def may_report_underflow(self, result: Term, *operands: Term) -> None:
        """C leaves it to the library whether underflow sets `errno`. Many do for zero; LLVM ignores subnormals."""
        if self.op.flags or self.world.program_start:
            reports = self.choice("errno", result)
        else:
            # Such calls keep their order, which pairs their choices even where one function replaces another.
            if_subnormal = self.choice("errno", self.machine.event_count)
            reports = ite(floats.is_zero(result), self.world.response("underflow sets errno", 1), if_subnormal)
        underflows = has_class(result, SUB | ZERO) & ~any_(has_class(each, ZERO | INF) for each in operands)
        self.errno.append((underflows & reports, ERANGE))

    def report_overflow(self, result: Term, overflows: Term) -> None:
        """C asks for `ERANGE` in every mode, but some of glibc's functions look only for an infinite result."""
        if self.mode.value != NEAREST:
            overflows &= floats.is_inf(result) | self.left_to_library(f"finite overflow of {self.op.name}", TRUE)
        self.errno.append((overflows, ERANGE))

    def on_this_processor(self, question: str, answer: Callable[[Target], Term]) -> Term:
        """What depends on the processor. For one that has no record, x86 and ARM stand for the two answers."""
        if self.world.nan_target or target_of(self.world.source.module.triple):
            return answer(self.world.platform)
        one, other = answer(TARGETS["x86"]), answer(TARGETS["arm"])
        self.machine.doubt(self.machine.path & (one ^ other), "it depends on a processor that is not known")
        return ite(self.left_to_library(question, TRUE), one, other)

    def flushed(self, x: Term, mode: Term, condition: Term) -> Term:
        zero = floats.negate_if(equals(mode, PRESERVE_SIGN) & floats.is_negative(x), constant(x.sort, 0))
        return ite(condition, zero, x)

    def read(self, x: Float, among: Sequence[Lane] = ()) -> Float:
        """An operand under the input denormal mode. `among` are all the operands."""
        if not x.number.classes & SUB or (mode := self.op.denormal_mode(x.format, of_input=True)).value == IEEE:
            return x
        flush = ~equals(mode, IEEE) & has_class(x.number, SUB)
        is_optional = self.op.rules.input_flush == "optional" or may_be_dropped(self.op, x, among)
        if is_optional and not self.world.hardware:
            flush &= self.choice("flush", x.number)
        return x.with_number(self.flushed(x.number, mode, flush))

    def _flushes(self, number: Term, tiny: Term | None = None) -> Term:
        """Whether a result becomes zero. LangRef may flush a subnormal; hardware does flush whatever it finds tiny."""
        if not (number.classes & SUB or self.world.hardware):
            return FALSE
        mode = self.op.denormal_mode(number.sort, of_input=False)
        if mode.value == IEEE:
            return FALSE
        if self.world.hardware:
            return ~equals(mode, IEEE) & (has_class(number, SUB) if tiny is None else tiny)
        return ~equals(mode, IEEE) & has_class(number, SUB) & self.choice("flush", number)

    def _signal_flush(self, flush: Term) -> None:
        if flush is not FALSE:
            self.signal(UNDERFLOW, lambda: flush)
            self.signal(INEXACT, lambda: flush if self.world.platform.flush_is_inexact else FALSE)

    def _delivered(self, number: Term, flush: Term, operands: Sequence[Float]) -> Float:
        op, world = self.op, self.world
        nans = may_be_nan(operands)
        if nans:
            self.quiet_compare(*nans)
        delivered = number if flush is FALSE else self.flushed(number, op.denormal_mode(number.sort, False), flush)
        if not number.classes & NAN:
            return Float.of(delivered)
        self.signal(INVALID, lambda: floats.is_nan(number) & ~any_(each.is_nan for each in nans))
        if "nnan" in op.flags and op.rules.value_flags == "poison" and not world.hardware:
            return Float.of(delivered)  # a NaN is poison here, so its bits never show
        quiet = op.constrained and not (op.rules.constrained_nan == "plain" and op.exceptions == "ignore")
        nan = NanResult(self.machine.choices, number, nans, quiet, world.platform)
        return Float(delivered, *NAN_RULES[world.nan_target.name if world.nan_target else op.rules.nan](nan))

    def result(self, number: Term, *operands: Float, exact: bool = False) -> Float:
        """A computed number, with its NaN bits, its invalid exception and the output denormal mode.

        With `exact`, a flush raises nothing."""
        flush = self._flushes(number)
        if not exact:
            self._signal_flush(flush)
        return self._delivered(number, flush, operands)

    def rounded(
        self, build: Build, f: Format, *operands: Float, overflows: bool = True, underflows: bool = True
    ) -> Float:
        """The result of an operation that rounds, with the exceptions of rounding."""
        if not self.world.tracks_flags:
            return self.result(build(self.mode, f), *operands)
        rounded = Rounded(build, self.mode, f)
        inexact, tiny = rounded.inexact(), has_class(rounded.number, SUB)
        if overflows and inexact is not FALSE:
            self.signal(OVERFLOW, lambda: inexact & rounded.huge())
        if underflows and inexact is not FALSE:
            underflow = inexact & self.on_this_processor("tininess", lambda it: rounded.tiny(it.tiny_before_rounding))
            self.signal(UNDERFLOW, lambda: underflow)
            tiny |= underflow
        flush = self._flushes(rounded.number, tiny)
        self._signal_flush(flush)
        self.signal(INEXACT, lambda: inexact if self.world.platform.flush_is_inexact else inexact & ~flush)
        self.tiny |= self.when & tiny
        return self._delivered(rounded.number, flush, operands)

    def compute(
        self, operation: Callable[..., Term], *operands: Float, order: Sequence[Float] = (), **can: bool
    ) -> Float:
        """A term operation that takes a mode, on operands of one format. `order` is that of NaN propagation."""

        def build(mode: Term, f: Format) -> Term:
            return operation(mode, *[floats.convert(mode, each.number, f) for each in operands])

        return self.rounded(build, operands[0].format, *(order or operands), **can)


class Traits(NamedTuple):
    bitwise: bool = False
    """It only moves bits: no flushing, no exceptions."""
    rounds: bool = False
    """It reads the rounding mode."""
    zero_sign_matters: tuple[int, ...] = ()
    """The operands whose zero's sign shows in more than the sign of a zero result."""
    chooses_zero: bool = False
    """Where `nsz` does not free its result, it leaves its operands alone too."""


def _without_signed_zeros(op: Operation, traits: Traits, operands: Sequence[Lane]) -> list[Lane]:
    if not op.nsz_frees_result:
        return [each if traits.chooses_zero else flip_zero(op, each) for each in operands]
    if op.name in _ZERO_SIGN_ONLY_IN_ZERO:
        # The result's own flip is free, so what earlier flips would make of it adds no outcome.
        return [
            each.with_number(zero_flip_of(each.number)[1]) if isinstance(each, Float) else each for each in operands
        ]
    return [flip_zero(op, each) if place in traits.zero_sign_matters else each for place, each in enumerate(operands)]


def _record_exceptions(arithmetic: Arithmetic, poison: Term, violated: Term) -> None:
    op, machine, world, raised = arithmetic.op, arithmetic.machine, arithmetic.world, tuple(arithmetic.raised)
    if world.hardware and not world.hardware.exception_bits:
        return
    # Hardware raises what it raises, whatever the IR promises.
    machine.behaviour.ignores_exceptions |= (
        op.exceptions == "ignore" and machine.latitude.is_unspecified and not world.hardware
    )
    if poison is FALSE and arithmetic.tiny is FALSE and raised == NO_FLAGS:
        return
    defined = ~poison
    machine.step.raises = union(machine.step.raises, only_if(defined, raised))
    machine.step.tiny |= arithmetic.tiny & defined
    certain = machine.path & defined & ~violated if op.exceptions == "strict" or world.hardware else FALSE
    may = raised if poison is FALSE else tuple(each | poison for each in raised)
    machine.environment = machine.environment.raising(only_if(certain, raised), only_if(machine.path, may))
    if arithmetic.tiny is not FALSE and not MASK_SWITCHES.isdisjoint(world.callee_limits):
        # An exact tiny result sets no flag, so only code that switches traps is held to keep its trap.
        machine.environment = machine.environment.with_tiny(certain & arithmetic.tiny, machine.path & arithmetic.tiny)
    if op.exceptions == "strict" and world.strict and _raises_into_memory(op):
        machine.does(Effect.WRITES_INACCESSIBLE, certain & any_(raised))


def doubt_odd_encodings(op: Operation, operands: Sequence[Lane]) -> None:
    """LangRef gives no number to an `x86_fp80` whose integer bit belies its exponent."""
    for x in operands:
        if isinstance(x, Float) and x.stored is not None and x.format is X87:
            is_odd = ~(extract(x.stored, 63, 1) ^ equals(extract(x.stored, 64, 15), 0))
            op.machine.doubt(op.machine.path & is_odd & ~x.poison, "only where an `x86_fp80` is not canonical")


def _raises_into_memory(op: Operation) -> bool:
    """LangRef does not place the flags in memory. They count as such unless a library call's own attributes say not.

    LLVM declares `sqrt` to write only `errno`, leaves its flags to `strictfp`, and has callers inherit that."""
    call, name = op.instruction.call, op.instruction.callee_name or ""
    declared = op.function.module.functions.get(name)
    if call is None or name.startswith("llvm."):
        return True
    return Effect.WRITES_INACCESSIBLE not in ruled_out_at(call, declared)


def _reports(a: Arithmetic) -> list[tuple[Term, int]]:
    """What a call writes to `errno`, in its library's codes. Only some libraries are sure to write anything."""
    if not a.errno:
        return []
    library, name, sets = c_library(a.op.function.module.triple), a.op.library_name, TRUE
    if name.endswith("_finite") or name.startswith("remquo"):
        sets = a.left_to_library(f"{name} sets errno", FALSE)
    elif not library.sets_errno:
        sets = a.left_to_library("the library sets errno", FALSE if library.name else TRUE)
    codes = dict(zip((EDOM, ERANGE), library.errno_codes, strict=True))
    return [(condition & sets, codes[code]) for condition, code in a.errno]


class FloatDefinitions(Definitions):
    def floating(self, *names: str, **traits_given: Any) -> Callable[[F], F]:
        """Define a lanewise floating-point operation from its bare arithmetic. See `Traits`."""
        traits = Traits(**traits_given)

        def register(compute: F) -> F:
            def surrounded(op: Operation, *given: Lane) -> tuple[Lane, ...]:
                machine, arithmetic = op.machine, Arithmetic(op)
                if traits.rounds and op.assumes_rounding:
                    assume_rounding(op)
                if not traits.bitwise:
                    note_mobility(op)
                    doubt_odd_encodings(op, given)
                flushes = not traits.bitwise
                operands = [arithmetic.read(e, given) if flushes and isinstance(e, Float) else e for e in given]
                if "nsz" in op.flags:
                    operands = _without_signed_zeros(op, traits, operands)
                if traits.bitwise or not double_double.is_involved(op, given):
                    computed = compute(arithmetic, *operands)
                else:
                    computed = double_double.compute(op, given, operands, partial(compute, arithmetic))
                results = list(computed) if isinstance(computed, tuple) else [computed]
                if "nsz" in op.flags and op.nsz_frees_result:
                    results = [flip_zero(op, each) for each in results]
                results, violated = hold_to_flags(op, given, results) if op.flags else (results, FALSE)
                if not traits.bitwise and machine.world.tracks_flags:
                    _record_exceptions(arithmetic, poison_of(given), violated)
                if op.sets_errno:
                    set_errno(op, _reports(arithmetic), given, violated)
                for place, each in enumerate(results):
                    if isinstance(each, Float):
                        origin = Origin(
                            f"{op.name}.{place}" if len(results) > 1 else op.name, given, op.flags, op.instruction
                        )
                        results[place] = Float(
                            each.number, each.nan_sign, each.nan_fraction, each.poison, each.stored, origin
                        )
                return tuple(results)

            self.lanewise(*names)(surrounded)
            return compute

        return register
