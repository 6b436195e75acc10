"""Work for the pool: operations, or the functions of a file in batches, each with the builds to try."""

import os
import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache

from llfp.backend.conformance.findings import Build, Setup
from llfp.backend.conformance.modules import Promises, cut_down, runnable
from llfp.backend.conformance.platforms import Platform, Tools, find_platform, find_tools, platform_named
from llfp.backend.conformance.processors import processor_of
from llfp.backend.conformance.result import Conformance
from llfp.backend.conformance.run_lines import NotRun, joined, line_for, promises_of
from llfp.backend.conformance.runtime import library_symbols
from llfp.backend.conformance.tools import BuildError, llc_version
from llfp.backend.conformance.trial import Trial
from llfp.errors import InputError, Span, is_machine_failure
from llfp.ieee.formats import FORMATS, Format
from llfp.ir import parse, print_module
from llfp.ir.files import Program, functions_in, is_ir_text, read_text, shown_name
from llfp.ir.lit import Skipped, invocations
from llfp.ir.lookup import aliases
from llfp.ir.model import Function, Module

LEVELS = ("-O0", "-O2")
_FORMAT = re.compile(rf"\b({'|'.join(FORMATS)})\b")
_LARGEST_BATCH, _SMALLEST_BATCH, _BATCH_CASES = 128, 8, 200_000

Outcomes = list[Conformance | InputError]
_version = cache(llc_version)
_parsed = lru_cache(maxsize=1)(parse)


@dataclass(frozen=True)
class Request:
    """The arguments of `conform` that hold for every file."""

    target: Platform | None
    functions: tuple[str, ...]
    cases: int | None
    seed: int
    levels: tuple[str, ...]
    llc: str | None
    llc_arguments: tuple[str, ...]
    clang_arguments: tuple[str, ...]
    run_lines: bool
    reduces: bool
    shows_allowed: bool
    jobs: int

    def setup(self, builds: Sequence[Build], promises: Promises) -> Setup:
        version = _version(builds[0].processor.tools._replace(llc_arguments=()))
        return Setup(tuple(builds), promises, version, self.cases, self.seed, self.reduces, self.shows_allowed, "")

    def setup_for(self, platform: Platform) -> Setup:
        """Without RUN lines."""
        tools = find_tools(platform, self.llc, tuple(joined(self.llc_arguments)))
        try:
            builds = [Build(level, processor_of(_with(tools, level))) for level in self.levels or LEVELS]
        except BuildError as error:
            raise InputError(f"on a trivial function for {platform.name}, {error}") from None
        return self.setup(builds, promises_of(self.llc_arguments))


def _with(tools: Tools, *arguments: str) -> Tools:
    return tools._replace(llc_arguments=(*arguments, *tools.llc_arguments))


@dataclass(frozen=True)
class _Batch:
    """Give `format` for an operation, and for functions the text of their module, with their names there."""

    setup: Setup
    blanks: Sequence[Conformance]
    format: Format | None = None
    text: str = ""
    file: str = ""
    names: Sequence[str] = ()

    def outcomes(self, scratch: str) -> Iterator[Conformance | InputError]:
        module = None
        if self.names:
            module = parse(cut_down(_parsed(self.text, self.file), self.names, keeps_lines=True), self.file)
        trial = Trial(replace(self.setup, scratch=scratch), module)
        if self.format:
            trial.add_operation(self.blanks[0], self.format)
        for blank, name in zip(self.blanks, self.names, strict=False):
            trial.add_function(blank, name)
        return trial.run()

    def part(self, start: int, stop: int | None = None) -> "_Batch":
        return replace(self, blanks=self.blanks[start:stop], names=self.names[start:stop])


@dataclass
class Plan:
    """A workload of the pool, and its own job."""

    items: Sequence[_Batch | Outcomes]
    scratch: str = ""
    file: str = ""

    def open(self) -> "Plan":
        return self

    def __len__(self) -> int:
        return len(self.items)

    def load(self) -> None:
        pass

    def work(self, index: int, checkpoint: Callable[[Outcomes], None]) -> Outcomes:
        if not isinstance(batch := self.items[index], _Batch):
            return batch
        done: Outcomes = []
        saved = time.monotonic()
        try:
            for outcome in batch.outcomes(self.scratch):
                done.append(outcome)
                if time.monotonic() - saved > 10:
                    checkpoint(done + _lost(batch.part(len(done)), "llfp failed or ran out of time"))
                    saved = time.monotonic()
        except Exception as error:
            if len(batch.blanks) == 1 or isinstance(error, MemoryError) or is_machine_failure(error):
                raise
            done += self._one_by_one(batch.part(len(done)))
        return done

    def _one_by_one(self, batch: _Batch) -> Iterator[Conformance | InputError]:
        """A fault of llfp's own costs only the function that meets it."""
        for alone in (batch.part(at, at + 1) for at in range(len(batch.blanks))):
            try:
                yield from alone.outcomes(self.scratch)
            except InputError as error:
                yield error
            except Exception as error:
                if isinstance(error, MemoryError) or is_machine_failure(error):
                    raise
                yield from _lost(alone, f"llfp hit an internal error ({type(error).__name__}: {error})")

    def lost(self, index: int, failure: str | None, seconds: float) -> Outcomes:
        batch = self.items[index]
        return _lost(batch, f"llfp {failure or 'ran out of time'}") if isinstance(batch, _Batch) else batch


def _lost(batch: _Batch, reason: str) -> Outcomes:
    return [replace(each, untested=(reason,)) for each in batch.blanks]


def _labels(setup: Setup) -> tuple[str, ...]:
    return tuple(each.label for each in setup.builds)


def operation_plan(setup: Setup, operation: str, f: Format) -> Plan:
    return Plan([_Batch(setup, [Conformance(setup.platform.name, operation, f.name, levels=_labels(setup))], f)])


@dataclass
class FileJob:
    request: Request
    program: Program
    file: str
    is_one_of_many: bool = False
    """If so, it need not have every function that was named."""
    is_in_folder: bool = False
    """If so, it need not have anything to test."""
    scratch: str = ""

    def open(self) -> Plan:
        items = list(self._by_run_lines() if self.request.run_lines else self._by_levels())
        return Plan(items, self.scratch, self.file)

    @property
    def _shown(self) -> str:
        return shown_name(self.file) or "<string>"

    def _by_levels(self) -> Iterator[_Batch]:
        request = self.request
        chosen = self._functions(request.target)
        module = chosen[0].module if chosen else None
        if module:
            own = find_platform(module.triple)
            setup = request.setup_for(request.target or own or platform_named(None))
            yield from self._batches(setup, module, [each.name for each in chosen], own is setup.platform)

    def _functions(self, platform: Platform | None) -> list[Function]:
        """C is compiled for the target, which decides what `long double` and the constants of `<fenv.h>` are."""
        names, arguments = self.request.functions, list(self.request.clang_arguments)
        if platform and not platform.is_native:
            arguments.insert(0, f"--target={platform.triple}")
        try:
            found = functions_in(self.program, () if self.is_one_of_many else names, arguments)
        except InputError as error:
            if self.is_in_folder and error.message == "the module defines no function":
                return []
            if "file not found" not in error.message or not platform or platform.is_native:
                raise
            advice = f"for {platform.name}'s C headers: `apt install libc6-dev-{platform.debian_name}-cross`"
            raise InputError(f"{error.message}\n{advice}", error.span) from None
        return [each for each in found if self._is_wanted(each.name) or not self.is_one_of_many]

    def _is_wanted(self, name: str) -> bool:
        wanted = {each.removeprefix("@") for each in self.request.functions}
        return not wanted or not wanted.isdisjoint(aliases(name))

    def _text(self) -> str:
        if isinstance(self.program, Module | Function):
            return print_module(self.program if isinstance(self.program, Module) else self.program.module)
        return self.program if is_ir_text(self.program) else read_text(os.fspath(self.program))

    def _by_run_lines(self) -> Iterator[_Batch | Outcomes]:
        request, file = self.request, self._shown
        found = invocations(self._text(), file, "llc")
        if not found and not self.is_in_folder:
            raise InputError("no RUN line gives it to llc", Span(file))
        modules: dict[str, Module] = {}
        groups: dict[tuple[str, Platform, Promises, int | None], list[Build]] = defaultdict(list)
        for each in found:
            label = f"line {each.span.line}"
            try:
                if isinstance(each, Skipped):
                    raise each.as_error() if each.is_error else NotRun(each.reason)
                if each.files:
                    raise NotRun("its arguments name a file")
                if (text := each.input()) not in modules:
                    modules[text] = parse(text, file)
                line = line_for([*each.arguments, *request.llc_arguments], modules[text], request.target)
                if request.target not in (None, line.platform):
                    continue
                try:
                    tools = find_tools(line.platform, request.llc)
                except InputError as error:
                    raise InputError(error.message, each.span) from None
                builds = []
                for level in request.levels or ("",):
                    arguments = [word for word in line.arguments if not (level and re.fullmatch(r"--?O=?\d", word))]
                    processor = processor_of(tools._replace(llc_arguments=(*arguments, *filter(None, [level]))))
                    processor.emulator("")  # It refuses a processor that QEMU cannot be.
                    builds.append(Build(f"{label} {level}".strip(), processor, line.note))
                vscale = processor.vscale("") if re.search(r"vscale(?!_range)|vector\.length", text) else None
                groups[text, line.platform, promises_of(line.arguments), vscale] += builds
            except (NotRun, BuildError) as error:
                yield [Conformance("", "", "", untested=(str(error),), file=file, levels=(label,))]
            except InputError as error:
                yield [error]
        for (text, _, promises, _), builds in groups.items():
            module = modules[text]
            names = [name for name, at in module.origins.items() if at.body < at.end and self._is_wanted(name)]
            if request.functions and not self.is_one_of_many:
                names = [each.name for each in functions_in(module, request.functions)]
            elif "@llfp.format" in text:  # a reproducer, whose `main` only prints
                names = [name for name in names if name not in ("main", "llfp.subject")]
            if not names and not self.is_one_of_many:
                raise InputError("the module defines no function", Span(file))
            yield from self._batches(request.setup(builds, promises), module, names, keeps_target=True)

    def _batches(self, setup: Setup, module: Module, names: Sequence[str], keeps_target: bool) -> Iterator[_Batch]:
        text, renamed = runnable(module, library_symbols(setup.builds[0].processor.tools), keeps_target)
        file, blanks = self._shown, []
        for name in names:
            origin = module.origins.get(name)
            found = origin and _FORMAT.search(module.text, origin.start, origin.end)
            blanks.append(Conformance(setup.platform.name, name, found[1] if found else "", file=file))
        blanks = [replace(each, levels=_labels(setup)) for each in blanks]
        in_spans = module.functions[names[0]].span.file if names and not self.request.run_lines else file
        whole = _Batch(setup, blanks, None, text, in_spans, [renamed.get(each, each) for each in names])
        size = min(_BATCH_CASES // (setup.cases or 10_000), -(-len(names) // self.request.jobs), _LARGEST_BATCH)
        size = max(size, _SMALLEST_BATCH)
        return (whole.part(start, start + size) for start in range(0, len(names), size))
