"""Checking a pipeline pass by pass: to name the one that made a function wrong, or to prove each change by itself."""

import re
from collections.abc import Callable
from dataclasses import replace

from llfp import clock, ir
from llfp.check.decide import accepted, decide, decide_with_proof
from llfp.check.driver.compilations import Compilation
from llfp.check.driver.pairing import named_globals
from llfp.check.driver.pipelines import Pipeline, split_passes
from llfp.check.result import Result, Verdict
from llfp.ir.analysis.reachability import reachable
from llfp.ir.model import Function
from llfp.ir.toolchain import as_text
from llfp.kernel.options import Options
from llfp.kernel.proof import composition

Optimizer = Pipeline | Compilation

_DUMP = re.compile(r"^(?:; )?\*\*\* IR (?:Dump|Deleted) After (.+?) on .*\*\*\*\n", re.MULTILINE)
_SHARE_OF_A_CHANGE, _SHARE_IN_A_COMPILATION = 0.5, 0.1
_MOST_TEXT = 20 << 20  # Each function has some dozens of changes, and each change prints the module.
_TOO_LARGE = "it calls too much of a large module to be followed pass by pass"


def _is_one_pass(pipeline: Optimizer) -> bool:
    if isinstance(pipeline, Compilation):
        return False
    pipelines, _ = split_passes(pipeline.arguments)
    return len(pipelines) == 1 and bool(re.fullmatch(r"(?!default|lto|thinlto|fatlto)[\w-]+(<[^<>]*>)?", pipelines[0]))


def _after(name: str, module: str, source: Function) -> Function | None:
    parsed = ir.parse(module, f"<after {name}>")
    for variable in parsed.globals.values():  # any module may stand between two steps
        variable.constant |= getattr(source.module.globals.get(variable.name), "constant", False)
    return parsed.functions[source.name] if parsed.defines(source.name) else None


def blame(
    source: Function, pipeline: Optimizer, options: Options, restart_clock: Callable[[], None]
) -> tuple[str, ...]:
    """Check the function after each change that opt makes, and return a note on the first that is refuted."""
    if _is_one_pass(pipeline):
        return ()
    restart_clock()
    if (changes := _changes(source, pipeline)) is None:
        return (_TOO_LARGE,)
    undecided: list[str] = []
    for number, (name, module) in enumerate(changes, 1):
        restart_clock()
        target = _after(name, module, source)
        verdict = target and decide(source, target, replace(options, advice=False)).verdict
        if verdict is Verdict.INCORRECT:
            doubt = f", unless by {' or '.join(undecided)} before it, which is undecided" if undecided else ""
            return (f"first made wrong by {name} (change {number} of {len(changes)}){doubt}",)
        undecided = [] if verdict and verdict.is_right else [*undecided, name]
    return ("no single pass could be blamed",)


def pass_by_pass(result: Result, pair: tuple[Function, Function], pipeline: Optimizer, options: Options) -> Result:
    """A second try at an undecided pair, within one more time-out. If each change is right, so are all together."""
    (source, target), deadline = pair, clock.now() + options.timeout
    if _is_one_pass(pipeline) or options.max_ulp is not None:  # errors would add up
        return result
    if options.compiled and result.reason.startswith(("timed out", "it is right if the change to")):
        return result  # it has dozens of changes, and the first of them is about as hard as all together
    if (changes := _changes(source, pipeline)) is None:
        return replace(result, notes=(*result.notes, _TOO_LARGE))
    so_far, first, share = None, result, _SHARE_IN_A_COMPILATION if options.compiled else _SHARE_OF_A_CHANGE
    # A front end's locals are slow to run in a target, so the first step goes to where they are in registers.
    promotions = (number for number, (name, _) in enumerate(changes) if name == "SROAPass")
    start = next(promotions, 0) if options.compiled else 0
    for number, (name, module) in enumerate([*changes[start:], ("the end of the pipeline", "")], start + 1):
        after = _after(name, module, target) if module else target
        seconds = min(deadline - clock.now(), options.timeout * share)
        brief = replace(options, advice=False, unneeded_flags=False, timeout=seconds)
        step, proof = decide_with_proof(source, after, brief, is_bare=bool(so_far)) if after else (None, None)
        if not (step and proof):
            outcome = f"{step.verdict}: {step.reason}" if step else "a deletion"
            where = step.notes if step and step.verdict is Verdict.UNKNOWN else ()  # the loop, in that pass's names
            note = "; ".join([f"change {number} of {len(changes)}, by {name}, is {outcome}", *where])
            return replace(result, notes=(*result.notes, note))
        if so_far is None:
            first = step  # Its source is the pair's, so its witness is too.
        source, so_far = proof.goal.target, composition(so_far, proof) if so_far else proof
    assert so_far
    reason = "; ".join([f"each of {len(changes)} changes is right by itself", *so_far.provisos])
    verdict, reason = accepted(so_far).verdict, first.reason if first.vacuous else reason
    return replace(
        result,
        verdict=verdict,
        reason=reason,
        method="pass by pass",
        notes=so_far.readings,
        vacuous=first.vacuous,
        witness=first.witness,
    )


def _changes(source: Function, pipeline: Optimizer) -> list[tuple[str, str]] | None:
    """Each pass that changed the function or one that it calls, with the whole module afterwards. None if too many."""
    module = source.module
    watched = reachable([source.name], lambda name: filter(module.defines, named_globals(module.functions[name])))
    can_be_listed = not any(name.startswith('"') or name.isdecimal() for name in watched)
    dumped = len(watched if can_be_listed else list(module.definition_names()))
    if dumped > 1 and dumped * len(module.text) > _MOST_TEXT:
        return None
    only = [f"-filter-print-funcs={','.join(watched)}"] if can_be_listed else []
    options = ["-print-changed=quiet", "-print-module-scope", *only]
    if isinstance(pipeline, Compilation):
        dumps = pipeline.printed(options)
    else:
        dumps = pipeline.printed(options, module.text, module.file)
    _, *parts = _DUMP.split(as_text(dumps))
    return list(zip(parts[::2], parts[1::2], strict=True))
