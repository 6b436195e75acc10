"""Two modules and the pairs of their functions: the workload that a worker decides."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from llfp import ir
from llfp.check.decide import decide
from llfp.check.driver.compilations import Compilation
from llfp.check.driver.pairing import Pair
from llfp.check.driver.pipelines import Pipeline
from llfp.check.flattening import Callees
from llfp.check.result import Result, Verdict
from llfp.errors import InputError
from llfp.ir.model import Function, Module
from llfp.kernel.options import Options
from llfp.workers.pool import Workload

_FUNCTIONS_KEPT = 64
_RUNTIME = {
    "_ZSt9terminatev": ("nofree", "noreturn"),
    "__cxa_throw": ("noreturn",),
    **dict.fromkeys(("__cxa_atexit", "__cxa_guard_acquire", "__cxa_guard_release", "__cxa_guard_abort"), ("nofree",)),
}


class Text(NamedTuple):
    file: str
    text: str
    made_by: str = ""
    """How a tool made this from the file, whose lines are then not its own."""

    def parse(self) -> Module:
        return ir.parse(self.text, self.file, f"{self.file} ({self.made_by})" if self.made_by else self.file)


@dataclass
class Comparison(Workload[Result]):
    """Its items are each pair under each of `variants`. It travels as text, and each worker parses it once."""

    before: Text
    after: Text
    variants: Sequence[Options]
    pairs: Sequence[Pair | InputError] = ()
    pipeline: Pipeline | Compilation | None = None
    """How `after` was made, if by opt or by a compiler."""
    run_lines: tuple[str, ...] = ()
    """As in a result."""
    reading_seconds: float = 0.0
    modules: tuple[Module, ...] = field(default=(), repr=False)
    callees: Callees = field(default_factory=Callees, repr=False)

    @property
    def file(self) -> str:
        return self.before.file

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"modules": (), "callees": Callees()}

    def __len__(self) -> int:
        return len(self.pairs) * len(self.variants)

    def load(self) -> None:
        if not self.modules:
            start = time.perf_counter()
            before = self.before.parse()
            self.modules = before, before if self.after == self.before else self.after.parse()
            if self.variants[0].compiled:
                _mark_constants(*self.modules)
            self.reading_seconds = time.perf_counter() - start

    def work(self, index: int, checkpoint: Callable[[Result], None]) -> Result:
        for module in self.modules:
            module.forget_functions(_FUNCTIONS_KEPT)  # Nothing changes them, so they can be read again.
        (source, target), options = self.functions(index), self._item(index)[1]
        if options.compiled:
            _mark_runtime(*self.modules)
        result = decide_timed(source, target, options, self.callees)
        seconds = result.seconds + self.reading_seconds / len(self)
        result = replace(result, seconds=seconds, run_lines=self.run_lines)
        if result.verdict is Verdict.INCORRECT and self.pipeline and len(self.variants) == 1:
            from llfp.check.driver.blame import blame

            notes = blame(source, self.pipeline, options, lambda: checkpoint(result))
            result = replace(result, notes=result.notes + notes)
        elif result.verdict is Verdict.UNKNOWN and self.pipeline:
            from llfp.check.driver.blame import pass_by_pass

            checkpoint(result)
            started = time.perf_counter()
            result = pass_by_pass(result, (source, target), self.pipeline, options)
            result = replace(result, seconds=seconds + time.perf_counter() - started)
        if options is self.variants[-1]:
            for function in (source, target):
                vars(function).pop("blocks", None)  # Parsed bodies would pile up over a large module.
        return result

    def lost(self, index: int, failure: str | None, seconds: float) -> Result:
        (name, _), options = self._item(index)
        return replace(_lost(self.file, name, options, failure, seconds), run_lines=self.run_lines)

    def functions(self, index: int) -> tuple[Function, Function]:
        (source, target), _ = self._item(index)
        return self.modules[0].functions[source], self.modules[1].functions[target]

    def _item(self, index: int) -> tuple[Pair, Options]:
        number, variant = divmod(index, len(self.variants))
        if isinstance(pair := self.pairs[number], InputError):
            raise pair
        return pair, self.variants[variant]


@dataclass
class ParsedPairs(Workload[Result]):
    """Functions that the caller has parsed, and perhaps changed. Workers inherit them as they are."""

    pairs: Sequence[tuple[Function, Function]]
    variants: Sequence[Options]
    file: str = "<functions>"
    pipeline: Pipeline | None = None

    def __len__(self) -> int:
        return len(self.pairs) * len(self.variants)

    def work(self, index: int, checkpoint: Callable[[Result], None]) -> Result:
        return decide_timed(*self.functions(index), self.variants[index % len(self.variants)])

    def lost(self, index: int, failure: str | None, seconds: float) -> Result:
        source, _ = self.functions(index)
        return _lost(source.module.file, source.name, self.variants[index % len(self.variants)], failure, seconds)

    def functions(self, index: int) -> tuple[Function, Function]:
        return self.pairs[index // len(self.variants)]


def decide_timed(source: Function, target: Function, options: Options, known: Callees | None = None) -> Result:
    start = time.perf_counter()
    result = decide(source, target, options, known)
    return replace(result, file=source.module.file, function=source.name, seconds=time.perf_counter() - start)


def _mark_runtime(before: Module, after: Module) -> None:
    """LLVM writes what it knows of the C++ runtime on its declarations. The source may know it too."""
    for name, known in _RUNTIME.items():
        if name in before.functions and name in after.functions and not before.defines(name):
            inferred = after.functions[name].attributes
            before.functions[name].attributes = before.functions[name].attributes | {
                e: "" for e in known if e in inferred
            }


def _mark_constants(before: Module, after: Module) -> None:
    """LLVM finds the tables that nothing writes, and folds what is read from them."""
    from llfp.kernel.flattening.constants import unwritten_variables

    gone = (name for name in before.globals if name not in after.globals or after.globals[name].constant)
    for name in unwritten_variables(before, gone):
        before.globals[name].constant = True


def hard_limit(options: Options) -> float:
    """The seconds after which a worker is killed. The margin lets a check that times out say what it has tried."""
    return options.timeout + 0.25 + min(0.05 * options.timeout, 1.0)


def _lost(file: str, function: str, options: Options, failure: str | None, seconds: float) -> Result:
    reason = f"the check {failure}" if failure else f"timed out after {options.timeout:g} s"
    return Result(file, function, Verdict.UNKNOWN, reason, "crash" if failure else "timeout", seconds)
