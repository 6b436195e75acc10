"""The native engine: a formula is compiled to vector code for this processor, and run on every input.

Only LLVM's code generator is used, never its optimizer, and the exact engine confirms each input that is found.
"""

import ctypes
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from math import inf

from llfp import clock
from llfp.engines.exact import Model
from llfp.engines.host import CannotSweep, lower_for_host
from llfp.engines.vector_ir import DIVISIONS, LANES, Emitter, container, fmod_shifts, integers
from llfp.terms.term import Term, variables, walk

MAX_INPUT_BITS = 36
_GOLDEN_RATIO = 0.6180339887498949


def _check_processor() -> None:
    """Python's floats obey the same control register as the compiled code, which another library may have set."""
    least_normal, ulp = sys.float_info.min, sys.float_info.epsilon
    if sys.maxsize < 1 << 32:
        raise CannotSweep("a 32-bit processor, which may compute with excess precision")
    if not least_normal / 2 > 0:
        raise CannotSweep("the processor is set to flush subnormals")
    if (1 + ulp / 2, 1 + 3 * ulp / 4) != (1, 1 + ulp):
        raise CannotSweep("the processor is not set to round to nearest")


def _prepare(formula: Term) -> tuple[list[Term], list[Term]]:
    """The lowered formula's subterms, itself last; and its variables, widest first."""
    _check_processor()
    if (bits := sum(each.sort for each in variables([formula]))) > MAX_INPUT_BITS:
        raise CannotSweep(f"{bits} bits of input")
    terms = walk(lower_for_host(formula))
    return terms, sorted((each for each in terms if each.op == "var"), key=lambda each: -each.sort)


def can_sweep(formula: Term) -> bool:
    return sweep_seconds(formula) < inf


def _cost(term: Term) -> float:
    """Roughly, in additions of 32-bit vectors."""
    if not term.args:
        return 0
    size = max(container(each.sort) for each in (term, *term.args))
    if term.op == "frem":
        return 25 * len(fmod_shifts(term.data))
    weight = {"fdiv": 8, "fsqrt": 12, **dict.fromkeys(DIVISIONS, 200)}.get(term.op, 1)
    return weight * {64: 2.5, 128: 80}.get(size, 1)


def _vector_seconds(terms: Sequence[Term]) -> float:
    return 0.2e-9 * (6 + sum(map(_cost, terms)))


def sweep_seconds(formula: Term) -> float:
    """A rough estimate of a sweep that finds nothing; infinite if there can be no sweep."""
    try:
        terms, inputs = _prepare(formula)
    except CannotSweep:
        return inf
    compiling = 0.03 + sum(0.005 if term.sort > 64 else 0.0002 for term in terms)
    return compiling + _vector_seconds(terms) * (1 << sum(each.sort for each in inputs)) / LANES


@contextmanager
def compiled(block: Emitter, text: str, *parameters: type) -> Iterator[Callable[..., int]]:
    """The function `@run` of the text, which returns an `i64`."""
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(
        cpu=llvm.get_host_cpu_name(), features=llvm.get_host_cpu_features().flatten(), opt=1, jit=True
    )
    with llvm.create_context() as context:
        module = llvm.parse_assembly("\n".join([text, *sorted(block.declarations)]), context)
        module.verify()
        with llvm.create_mcjit_compiler(module, machine) as engine:
            engine.finalize_object()
            _check_processor()
            yield ctypes.CFUNCTYPE(ctypes.c_int64, *parameters)(engine.get_function_address("run"))


def _search_text(block: Emitter, terms: Sequence[Term], fields: Mapping[Term, int]) -> str:
    """A loop that returns the first position at which the formula holds in some lane, or -1."""
    for term, offset in fields.items():
        size, ones = max(32, container(term.sort)), (1 << term.sort) - 1
        vector = integers(size)
        shared = block.emit(f"and i64 {block.emit(f'lshr i64 %position, {offset}')}, {ones}")
        shared = block.emit(f"trunc i64 {shared} to i32") if size == 32 else shared
        first = block.emit(f"insertelement {vector} poison, i{size} {shared}, i32 0")
        every = block.emit(f"shufflevector {vector} {first}, {vector} poison, {integers(32)} zeroinitializer")
        own = ", ".join(f"i{size} {lane >> offset & ones}" for lane in range(LANES))
        block.names[term] = block.cast(block.emit(f"or {vector} {every}, <{own}>"), size, container(term.sort))
    block.compute(terms)
    body = "\n".join(block.lines)
    return f"""define i64 @run(i64 %start, i64 %step, i64 %count) nounwind {{
entry:
  br label %test
test:
  %position = phi i64 [%start, %entry], [%next, %advance]
  %left = phi i64 [%count, %entry], [%fewer, %advance]
{body}
  %lanes = bitcast {integers(1)} {block.names[terms[-1]]} to i{LANES}
  %any = icmp ne i{LANES} %lanes, 0
  br i1 %any, label %found, label %advance
advance:
  %next = add i64 %position, %step
  %fewer = sub i64 %left, 1
  %done = icmp eq i64 %fewer, 0
  br i1 %done, label %none, label %test
found:
  ret i64 %position
none:
  ret i64 -1
}}"""


def sweep(formula: Term, deadline: float) -> Model | None:
    """Values of the variables that make the formula true, or None if there are none.

    Raises `TimeoutError` once `clock.now` passes the deadline, and `CannotSweep` unless `can_sweep`.
    """
    terms, inputs = _prepare(formula)
    # An input is a number with a field for each variable. The lanes hold consecutive numbers, from a position.
    fields = {each: sum(lower.sort for lower in inputs[:place]) for place, each in enumerate(inputs)}
    vectors = max(1, (1 << sum(each.sort for each in inputs)) // LANES)
    # An odd stride visits every vector once, and this one spreads each run of visits evenly over them.
    stride = int(vectors * _GOLDEN_RATIO) | 1
    batch = max(1, int(0.005 / _vector_seconds(terms)))
    block = Emitter()
    with compiled(block, _search_text(block, terms, fields), *[ctypes.c_int64] * 3) as run:
        for visited in range(0, vectors, batch):
            if clock.now() > deadline:
                raise TimeoutError(f"swept {visited / vectors:.0%} of the inputs")
            position = run(visited * stride % vectors * LANES, stride * LANES, min(batch, vectors - visited))
            if position != -1:
                return _confirmed(formula, fields, position)
    return None


def _confirmed(formula: Term, fields: Mapping[Term, int], position: int) -> Model:
    for number in range(position, position + LANES):
        model = Model({each: (number >> offset) % (1 << each.sort) for each, offset in fields.items()})
        if model.holds(formula):
            return model
    raise RuntimeError(f"the native and exact engines disagree on {formula}")
