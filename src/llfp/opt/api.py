"""`llfp.optimize`: run the passes on copies, check each copy against its original, and keep those that are right."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass

from llfp import ir
from llfp.analysis.schedule import schedule_function
from llfp.backend import GENERIC, Latencies
from llfp.check.result import Result
from llfp.errors import InputError, Span
from llfp.ieee.rounding import MODE_NAMES
from llfp.ir.analysis.operations import PROPOSED, operations
from llfp.ir.files import parse_read
from llfp.ir.lookup import find_definition
from llfp.ir.model import FAST_MATH_FLAGS, Function, Module
from llfp.ir.reader.functions import collector_paused
from llfp.ir.suffixes import language_of
from llfp.ir.toolchain import run_opt
from llfp.kernel.options import Options
from llfp.opt.comments import with_annotations
from llfp.opt.context import Context, Remark
from llfp.opt.dialect import is_spelled_as_in_22
from llfp.opt.passes.flags import infer_flags, strip_flags
from llfp.opt.passes.fpclass import FORMS, lower_fpclass, raise_fpclass
from llfp.opt.passes.inline import inline
from llfp.opt.passes.keep_checks import keep_checks
from llfp.opt.passes.strictness import strictify, unstrictify
from llfp.opt.passes.unsigned import lower_fptoui, lower_uitofp
from llfp.opt.simplify.rounds import simplify
from llfp.semantics.rules import Rules
from llfp.terms.term import forget

Pass = Callable[[Function, Context], bool]
"""Changes a definition in place, and says whether it did."""
OnError = Callable[[InputError], None]
OnProgress = Callable[[int, int, str], None]


def _schedule(function: Function, context: Context) -> bool:
    if saved := schedule_function(function, context.latencies):
        context.remark(function, None, "schedule", f"is reordered, which saves {saved} cycle{'s' * (saved > 1)}")
    return bool(saved)


PASSES: dict[str, Pass] = {
    "simplify": simplify,
    "infer-flags": infer_flags,
    "strip-flags": strip_flags,
    "keep-checks": keep_checks,
    "strictify": strictify,
    "unstrictify": unstrictify,
    "inline": inline,
    "lower-fpclass": lower_fpclass,
    "raise-fpclass": raise_fpclass,
    "lower-fptoui": lower_fptoui,
    "lower-uitofp": lower_uitofp,
    "schedule": _schedule,
}
ROUNDINGS = (*MODE_NAMES, "dynamic")
EXCEPTIONS = ("ignore", "maytrap", "strict")
RIVALS = ("constrained_nan", "input_flush")
"""The fields of `Rules` that the passes follow. The others must be LangRef 22's."""

_MOST_TERMS = 200_000
_DEFAULT_OPTIONS = Options()


@dataclass(frozen=True)
class LeftAlone:
    """A function that stays as it was, because the check did not accept its change."""

    function: str
    span: Span
    result: Result


@dataclass(frozen=True)
class Optimized:
    text: str
    changed: tuple[str, ...]
    """The definitions that differ from the input's."""
    remarks: tuple[Remark, ...]
    left_alone: tuple[LeftAlone, ...]


def optimize(
    source: str | os.PathLike[str] | Module,
    passes: str | Sequence[str] = "simplify",
    *,
    options: Options = _DEFAULT_OPTIONS,
    check: bool = True,
    remarks: bool = False,
    functions: Collection[str] = (),
    flags: Iterable[str] = FAST_MATH_FLAGS,
    rounding: str = "tonearest",
    exceptions: str = "ignore",
    fpclass_as: str = "auto",
    latencies: Latencies = GENERIC,
    clang_arguments: Sequence[str] = (),
    jobs: int | None = None,
    on_error: OnError | None = None,
    on_progress: OnProgress | None = None,
) -> Optimized:
    """Run passes on a file, on IR text or on a parsed module, which is not changed.

    With `check`, each changed function must be shown to refine its input under `options`, or it is left as it was.
    `functions` limits the passes to those. `flags` is for `strip-flags`, `rounding` and `exceptions` are for
    `strictify`, `fpclass_as` is for `lower-fpclass`, and `latencies` is for `schedule`. Without `remarks` only
    refusals are remarked on.

    A malformed function is copied as it is if there is an `on_error` to tell, and is otherwise an `InputError`.
    `on_progress` is told how many functions are done, of how many, and with what: a pass, or `checking`.
    """
    names = passes.replace(",", " ").split() if isinstance(passes, str) else list(passes)
    stripped = {each for flag in flags for each in (FAST_MATH_FLAGS if flag == "fast" else [flag])}
    rounding, exceptions = rounding.removeprefix("round."), exceptions.removeprefix("fpexcept.")
    _require("pass", names or [""], PASSES)
    _require("fast-math flag", stripped, sorted(FAST_MATH_FLAGS))
    _require("rounding mode", [rounding], ROUNDINGS)
    _require("exception behaviour", [exceptions], EXCEPTIONS)
    _require("form of class test", [fpclass_as], FORMS)
    if options.rules != Rules(**{name: getattr(options.rules, name) for name in RIVALS}):
        raise InputError(f"of the rival semantics, the optimizer follows only {' and '.join(RIVALS)}")

    with collector_paused():
        module, original = _read(source, clang_arguments, debug=remarks)
        context = Context(
            module, options.rules, rounding, exceptions, frozenset(stripped), fpclass_as, latencies, remarks
        )
        as_read, report = dict(module.functions), on_error or _raise
        progress = on_progress or (lambda *_: None)
        changed = _run(context, names, _selected(context, functions, report), report, progress)
    left_alone = list(_checked(context, changed, options, jobs, report, progress)) if check and changed else []
    accepted = [name for name in as_read if name in changed]
    with collector_paused():
        _commit(context, as_read, accepted)
        text = with_annotations(ir.print_module(module), original)
    kept = set(accepted)
    made = tuple(each for each in context.remarks if each.declined or each.function in kept)
    return Optimized(text, tuple(accepted), made, tuple(left_alone))


def _raise(error: InputError) -> None:
    raise error


def _require(what: str, given: Iterable[str], known: Collection[str]) -> None:
    for each in given:
        if each not in known:
            raise InputError(f"{each!r} is no {what}; choose from {', '.join(known)}")


def _read(source: str | os.PathLike[str] | Module, clang_arguments: Sequence[str], debug: bool) -> tuple[Module, str]:
    """The module, and its text with the line ends that it had."""
    if isinstance(source, Module):
        return ir.parse(text := ir.print_module(source), source.file), text
    if ir.is_ir_text(source):
        return ir.parse(source, "<text>"), source
    file = os.fspath(source)
    if not language_of(file):
        return parse_read(text := ir.read_text(file), file), text
    if not any(each.startswith("-O") for each in clang_arguments):
        clang_arguments = ["-O1", "-Xclang", "-disable-llvm-passes", *clang_arguments]  # At -O0 all is `noinline`.
    # Clang keeps every variable in memory, where no rule can see its value.
    text = run_opt(ir.read_text(file, clang_arguments, debug), ["-passes=mem2reg"], file)
    return parse_read(text, file), text


def _selected(context: Context, wanted: Collection[str], report: OnError) -> list[str]:
    """Make the working copies, and give the names of those that the passes are to run on."""
    definitions = {name: each for name, each in context.module.functions.items() if each.is_definition}
    names = [find_definition(context.module, each).name for each in wanted]
    for name, function in definitions.items():
        try:
            context.functions[name] = ir.copy_function(function)
        except InputError as error:
            report(error)
    return [name for name in dict.fromkeys(names or definitions) if name in context.functions]


def _run(context: Context, passes: list[str], names: list[str], report: OnError, progress: OnProgress) -> set[str]:
    changed = set()
    for context.pass_name in passes:
        context.shared.clear()
        for done, name in enumerate(filter(context.functions.__contains__, names)):
            progress(done, len(names), context.pass_name)
            try:
                if PASSES[context.pass_name](context.functions[name], context):
                    changed.add(name)
            except InputError as error:
                del context.functions[name]
                changed.discard(name)
                report(error)
            forget(_MOST_TERMS)
    return changed


def _checked(
    context: Context, changed: set[str], options: Options, jobs: int | None, report: OnError, progress: OnProgress
) -> Iterator[LeftAlone]:
    """Take out of `changed` each function whose change is not accepted."""
    from llfp.check.api import check_functions

    owed, pairs = {}, list[tuple[Function, Function]]()
    for name in filter(changed.__contains__, context.functions):
        stages = [context.module.functions[name], *context.restated.get(name, ()), context.functions[name]]
        pairs += zip(stages[::2], stages[1::2], strict=True)
        owed[name] = len(stages) // 2
    refused: dict[str, Result] = {}

    def advance(done: float, total: int) -> None:
        progress(round(done), total, "checking")

    with closing(check_functions(pairs, options=options, jobs=jobs, on_error=report, on_progress=advance)) as results:
        for result in results:
            if result.verdict.is_right:
                owed[result.function] -= 1
            else:
                refused.setdefault(result.function, result)
    changed.difference_update(name for name, count in owed.items() if count)
    return (LeftAlone(name, context.module.functions[name].span, result) for name, result in refused.items())


def _commit(context: Context, as_read: dict[str, Function], accepted: list[str]) -> None:
    """Make the module what is to be printed: the accepted copies, the declarations that they need, the rest as read."""
    module = context.module
    added = {name: each for name, each in module.functions.items() if name not in as_read}
    module.functions = as_read | {name: each for name, each in context.declarations.items() if name in as_read}
    for name in accepted:
        module.functions[name] = context.functions[name]
        called = dict.fromkeys(each.callee_name for each in context.functions[name].instructions())
        module.functions |= {each: added[each] for each in called if each in added} if added else {}
    for name in context.functions:
        function = module.functions[name]
        # LLVM declares by itself only the intrinsics that it knows.
        for call, op in operations(function, PROPOSED):
            if call.callee_name not in module.functions:
                ir.declare(module, call.callee_name or "", op.type, [each.type for each in call.operands])
        if function is as_read[name] and is_spelled_as_in_22(function.text):
            vars(function).pop("blocks", None)  # The printer then copies its text, comments and all.
