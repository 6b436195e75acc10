"""A fault as a test file that is ready to be filed."""

import textwrap
from collections.abc import Iterable, Iterator

from llfp.check.result import Counterexample, Named, Trace
from llfp.errors import escaped
from llfp.hunt.result import Fault
from llfp.ir.model import Function
from llfp.ir.transform.extraction import standalone

_WIDTH = 118
_OUTCOMES = {"crash": "crashes on", "hang": "hangs on"}


def shown_inputs(example: Counterexample | None) -> tuple[str, ...]:
    if example is None:
        return ()
    arguments = (f"{each.type} {each.name} = {_shown(each)}" for each in example.inputs)
    return *arguments, *(f"{name}: {value}" for name, value in example.environment.items())


def _shown(value: Named) -> str:
    lanes = [f"{each.text} ({each.bits})" if each.bits else each.text for each in value.lanes]
    return lanes[0] if len(lanes) == 1 else f"<{', '.join(lanes)}>"


def _ending(trace: Trace) -> str:
    if trace.undefined:
        return f"has undefined behaviour: {trace.undefined}"
    raises = f", and raises {', '.join(trace.raises)}" if trace.raises else ""
    return (f"returns {_shown(trace.result)}" if trace.result else "ends with no value") + raises


def module_of(function: Function) -> str:
    """Without the attributes that opt writes on intrinsics' declarations, and gives them anyway."""
    for name in function.module.functions:
        if name.startswith("llvm."):
            function.module.functions[name].attributes = {}
    return standalone([function])


def _facts(fault: Fault, version: str, confirm: str) -> list[str]:
    facts = {"LLVM": version, "Target" if fault.run_line.startswith("llc") else "Pass": fault.culprit}
    facts |= {"Kind": fault.kind, "Cause": fault.cause, "Found in": fault.origin, "Confirm": confirm}
    return [f"{name + ':':<9} {text}" for name, text in facts.items()]


def with_facts(fault: Fault, reproducer: str, version: str, confirm: str) -> str:
    """One of `conform`'s reproducers, which has the rest."""
    return "".join([*_comments([*_facts(fault, version, confirm), ""]), reproducer])


def report(fault: Fault, module: str, version: str, confirm: str, example: Counterexample | None = None) -> str:
    """`module` holds the function, and `confirm` is the command that shows the fault."""
    before, after = map(_ending, (example.source, example.target)) if example else ("", "")
    parts = [
        [f"{fault.culprit} {_OUTCOMES.get(fault.kind, 'miscompiles')} this function."],
        _facts(fault, version, confirm),
        [each for line in fault.reason.splitlines() for each in textwrap.wrap(line, _WIDTH, break_on_hyphens=False)],
        ["Input:", *(f"  {each}" for each in fault.inputs)] if fault.inputs else [],
        [f"Before, it {before}.", f"After, it {after}."] if before != after else [],
        ["It becomes:", *(f"  {line}" for line in fault.target.splitlines())] if fault.target else [],
    ]
    lines = [line for part in parts if part for line in ("", *part)]
    return "".join([f"; RUN: {fault.run_line}\n", *_comments(lines), "\n", module.lstrip("\n")])


def _comments(lines: Iterable[str]) -> Iterator[str]:
    """A seed's name or a tool's message must not end the comment, or pass for a directive of lit."""
    for line in lines:
        text = "".join(each if each.isprintable() else escaped(each) for each in line.expandtabs())
        yield f"; {text.replace('RUN:', 'RUN :')}".rstrip() + "\n"
