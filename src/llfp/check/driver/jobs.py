"""Jobs: what a worker opens to get a comparison."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NoReturn

from llfp.check.driver.comparison import Comparison, Text
from llfp.check.driver.pairing import Selection, fingerprint, own_pairs, same_name_pairs, shared_pairs
from llfp.check.driver.pipelines import Pipeline, split_passes
from llfp.errors import InputError, Span
from llfp.ir import read_text
from llfp.ir.files import is_converted, shown_name
from llfp.kernel.options import Options
from llfp.workers.packed import Packed

PathOrText = str | Text
"""A path, which a worker will read, or IR at hand."""

_BARE_INSTCOMBINE = re.compile(r"(?<![\w-])instcombine(?![\w<-])")


@dataclass(frozen=True)
class Request:
    variants: Sequence[Options]
    selection: Selection
    clang_arguments: Sequence[str] = ()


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
        before, selection = read_source(self.before, self.request.clang_arguments), self.request.selection
        after = before if self.after is None else read_source(self.after, self.request.clang_arguments)
        comparison = Comparison(before, after, self.request.variants)
        comparison.load()
        if self.after is None:
            comparison.pairs = Packed(own_pairs(comparison.modules[0], selection))
            lack = f"it defines no @{selection.source} and @{selection.target}, {self.hint}"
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
    notes: tuple[str, ...] = ()
    must_have_pairs: bool = True

    @property
    def file(self) -> str:
        return name_of(self.source)

    def open(self) -> Comparison:
        file, text, _ = read_source(self.source, self.request.clang_arguments)
        # Both sides go through opt, so that its upgrades and its way of printing are not taken for changes.
        before = self.pipeline._replace(arguments=tuple(split_passes(self.pipeline.arguments)[1])).run(text, file)
        after, pipeline = self._optimized(text, file)
        sides = Text(file, before, "before opt"), Text(file, after, "after opt")
        comparison = Comparison(*sides, self.request.variants, pipeline=pipeline, notes=self.notes)
        comparison.load()
        old, new = comparison.modules
        if self.must_have_pairs and not any(old.definition_names()):
            raise InputError("nothing to compare: it defines no function", Span(file))
        pairs = shared_pairs(old, new, self.request.selection)
        comparison.pairs = Packed((a, b) for a, b in pairs if fingerprint(old.peek(a)) != fingerprint(new.peek(b)))
        return comparison

    def _optimized(self, text: str, file: str) -> tuple[str, Pipeline]:
        """What opt gives, and the arguments with which it did."""
        try:
            return self.pipeline.run(text, file), self.pipeline
        except InputError as error:
            if "did not reach a fixpoint" not in error.message:
                raise
        # Named alone, instcombine tests itself in a way that real code fails. Before LLVM 18 it takes no such option.
        arguments = (_BARE_INSTCOMBINE.sub("instcombine<no-verify-fixpoint>", each) for each in self.pipeline.arguments)
        lenient = self.pipeline._replace(arguments=tuple(arguments))
        return lenient.run(text, file), lenient


@dataclass(frozen=True, slots=True)
class BadJob:
    """Bad input, to be reported in its place among the results."""

    file: str
    error: InputError

    def open(self) -> NoReturn:
        raise self.error


def read_source(source: PathOrText, clang_arguments: Sequence[str] = ()) -> Text:
    if isinstance(source, Text):
        return source
    return Text(name_of(source), read_text(source, clang_arguments), "as IR" if is_converted(source) else "")


def name_of(source: PathOrText) -> str:
    return source.file if isinstance(source, Text) else shown_name(source)
