"""Jobs: what a worker opens to get a comparison."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NoReturn

from llfp.check.driver.comparison import Comparison, Text
from llfp.check.driver.compilations import Compilation, is_rust
from llfp.check.driver.pairing import Selection, fingerprint, named_globals, own_pairs, same_name_pairs, shared_pairs
from llfp.check.driver.pipelines import Pipeline, split_passes
from llfp.errors import InputError, Span
from llfp.ir import read_text
from llfp.ir.analysis.mentions import module_uses
from llfp.ir.catalogue.headers import LOCAL_LINKAGES
from llfp.ir.files import is_converted, shown_name
from llfp.ir.model import Function
from llfp.kernel.options import Options
from llfp.workers.packed import Packed

PathOrText = str | Text
"""A path, which a worker will read, or IR at hand."""

_FROM_CALLERS = ("range", "nofpclass", "nonnull", "align", "dereferenceable", "noundef")


@dataclass(frozen=True)
class Request:
    variants: Sequence[Options]
    selection: Selection
    clang_arguments: Sequence[str] = ()
    rustc_arguments: Sequence[str] = ()

    def compilation(self, source: PathOrText) -> Compilation | None:
        return Compilation.of(source, self.clang_arguments, self.rustc_arguments) if isinstance(source, str) else None

    @property
    def compiled_variants(self) -> list[Options]:
        return [replace(each, compiled=True) for each in self.variants]

    def read(self, source: PathOrText) -> Text:
        if isinstance(source, str) and is_rust(source):
            return Text(source, Compilation(source, tuple(self.rustc_arguments)).output(), "as IR")
        return read_source(source, self.clang_arguments)


@dataclass(frozen=True, slots=True)
class PairJob:
    """A before and an after, or without `after`, one module that holds both sides."""

    request: Request
    before: PathOrText
    after: PathOrText | None = None
    must_have_pairs: bool = True
    hint: str = "so give a second file, or --passes"

    @property
    def file(self) -> str:
        return name_of(self.before)

    def open(self) -> Comparison:
        before, selection = self.request.read(self.before), self.request.selection
        after = before if self.after is None else self.request.read(self.after)
        comparison = Comparison(before, after, self.request.variants)
        comparison.load()
        if self.after is None:
            compilation, unselected = self.request.compilation(self.before), replace(selection, functions=frozenset())
            if compilation and compilation.optimizes and not any(own_pairs(comparison.modules[0], unselected)):
                return _compiled(self.request, compilation, after.text)
            comparison.pairs = Packed(own_pairs(comparison.modules[0], selection))
            lack = f"it defines no @{selection.source} and @{selection.target}, {self.hint}"
            lack += f", or a level such as -O2 in --{compilation.compiler}-args" if compilation else ""
        else:
            comparison.pairs = Packed(same_name_pairs(comparison.modules[0], comparison.modules[1], selection))
            lack = f"no function is defined both here and in {after.file}"
        if not comparison.pairs and self.must_have_pairs and not selection.functions:
            raise InputError(f"nothing to compare: {lack}", Span(before.file))
        return comparison


@dataclass(frozen=True, slots=True)
class OptJob:
    """A module against what opt makes of it."""

    request: Request
    source: PathOrText
    pipeline: Pipeline
    run_lines: tuple[str, ...] = ()
    must_have_pairs: bool = True
    earlier: tuple[Pipeline, ...] = ()
    """What the module goes through first, as in `opt | opt`."""

    @property
    def file(self) -> str:
        return name_of(self.source)

    def open(self) -> Comparison:
        (passes, others), compilation = split_passes(self.pipeline.arguments), self.request.compilation(self.source)
        variants = self.request.compiled_variants if compilation else self.request.variants
        if compilation and (compilation := compilation.for_pipelines(passes)):
            file, text = compilation.file, compilation.front_end()
        else:
            file, text, _ = self.request.read(self.source)
        for each in self.earlier:
            text = self._optimized(each, text, file)[0]
        # Both sides go through opt, so that its upgrades and its way of printing are not taken for changes.
        before = self.pipeline._replace(arguments=tuple(others)).run(text, file)
        after, pipeline = self._optimized(self.pipeline, text, file)
        sides = Text(file, before, "before opt"), Text(file, after, "after opt")
        comparison = Comparison(*sides, variants, pipeline=pipeline, run_lines=self.run_lines)
        return _with_changed_pairs(comparison, self.request.selection, self.must_have_pairs)

    @staticmethod
    def _optimized(pipeline: Pipeline, text: str, file: str) -> tuple[str, Pipeline]:
        """What opt gives, and the arguments with which it did."""
        try:
            return pipeline.run(text, file), pipeline
        except InputError as error:
            if "did not reach a fixpoint" not in error.message:
                raise
        lenient = pipeline.lenient()
        return lenient.run(text, file), lenient


@dataclass(frozen=True, slots=True)
class BadJob:
    """Bad input, to be reported in its place among the results."""

    file: str
    error: InputError

    def open(self) -> NoReturn:
        raise self.error


def _has_a_new_signature(before: Function, after: Function) -> bool:
    """Whether an internal function has been fitted to its callers. It is then checked only as a part of them."""
    a, b = ([each.return_type, *(one.type for one in each.parameters)] for each in (before, after))
    pairs = zip(before.parameters, after.parameters, strict=False)
    gained = {name for old, new in pairs for name, _ in new.attributes.items() - old.attributes.items()}
    is_internal = before.linkage in LOCAL_LINKAGES and after.linkage in LOCAL_LINKAGES
    is_fitted = is_internal and (a != b or not gained.isdisjoint(_FROM_CALLERS))
    return is_fitted and all(kind == "calls" for kind, _ in module_uses(after.module, after.name))


def _with_changed_pairs(comparison: Comparison, selection: Selection, must_have_pairs: bool) -> Comparison:
    comparison.load()
    old, new = comparison.modules
    if must_have_pairs and not any(old.definition_names()):
        raise InputError("nothing to compare: it defines no function", Span(comparison.file))
    is_compiled = any(each.compiled for each in comparison.variants)

    @cache
    def is_fitted(name: str) -> bool:
        return old.defines(name) and new.defines(name) and _has_a_new_signature(old.peek(name), new.peek(name))

    def is_checked(name: str) -> bool:
        if is_compiled and is_fitted(name):
            return False
        if is_compiled and any(map(is_fitted, named_globals(new.peek(name)))):
            return True  # even if its own text is the same, since it answers for the callee
        return fingerprint(old.peek(name)) != fingerprint(new.peek(name))

    comparison.pairs = Packed(each for each in shared_pairs(old, new, selection) if is_checked(each[0]))
    return comparison


def _compiled(request: Request, compilation: Compilation, output: str) -> Comparison:
    """What the front end hands to LLVM, against what the compiler emits."""
    file = compilation.file
    sides = Text(file, compilation.front_end(), "before LLVM's passes"), Text(file, output, "after LLVM's passes")
    comparison = Comparison(*sides, request.compiled_variants, pipeline=compilation)
    return _with_changed_pairs(comparison, request.selection, True)


def read_source(source: PathOrText, clang_arguments: Sequence[str] = ()) -> Text:
    if isinstance(source, Text):
        return source
    return Text(name_of(source), read_text(source, clang_arguments), "as IR" if is_converted(source) else "")


def name_of(source: PathOrText) -> str:
    return source.file if isinstance(source, Text) else shown_name(source)
