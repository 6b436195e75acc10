"""A mismatch in words, and as a module that shows it when it is run."""

import os
import shlex
from collections.abc import Sequence
from typing import NamedTuple

from llfp.backend.conformance.harness import declarations, switching_flushing
from llfp.backend.conformance.judge import differing, listed
from llfp.backend.conformance.platforms import Tools
from llfp.backend.conformance.result import Mismatch, Severity
from llfp.backend.conformance.subject import InputCase, Number, Observed, Subject, stored_width
from llfp.ieee.decimals import to_decimal
from llfp.ieee.rounding import NEAREST_AWAY
from llfp.ieee.targets import EXCEPTION_NAMES
from llfp.interpreter import RowResult
from llfp.ir.types import IntType
from llfp.terms.operations import signed


class Origin(NamedTuple):
    """How a mismatch was seen."""

    tools: Tools
    emulator: Sequence[str]
    supplied: Sequence[str]
    """The routines of llfp's own that the code called."""
    version: str


def shown(type_: Number, bits: int, with_bits: bool = True) -> str:
    width = stored_width(type_)
    if width == 1:
        return ("false", "true")[bits]
    if isinstance(type_, IntType):
        text = str(signed(bits, width))
    else:
        text = to_decimal(type_.format, type_.format.from_stored(bits))
    return f"{text} (0x{bits:0{-(-width // 4)}X})" if with_bits else text


def _labelled(texts: Sequence[str], labels: Sequence[str]) -> list[str]:
    return [f"{label} = {text}" for label, text in zip(labels, texts, strict=False)] or list(texts)


def shown_inputs(subject: Subject, case: InputCase, with_bits: bool = True) -> tuple[str, ...]:
    texts = [shown(type_, bits, with_bits) for type_, bits in zip(subject.parameters, case.row, strict=True)]
    return tuple(_labelled(texts, subject.labels))


def shown_outcomes(subject: Subject, expected: RowResult, seen: Observed) -> tuple[str, str]:
    """What was expected and what was seen. Of many results, only those that differ."""
    places = differing(expected, seen) if len(subject.results) > 4 else range(len(subject.results))
    labels = [subject.labels[len(subject.parameters) + at] for at in places] if subject.labels else []

    def outcome(bits: Sequence[int], poison: Sequence[bool], flags: str) -> str:
        texts = ["poison" if poison[at] else shown(subject.results[at], bits[at]) for at in places]
        return ", ".join([*_labelled(texts, labels), *[flags] * subject.keeps_flags])

    optional = listed(expected.may_raise - expected.must_raise)
    wanted = f"raises {listed(expected.must_raise) or 'nothing'}" + (f" and may raise {optional}" if optional else "")
    given = seen.failure or outcome(seen.bits, [False] * len(seen.bits), f"raises {listed(seen.flags) or 'nothing'}")
    return outcome(expected.bits, expected.poison, wanted), given


def _main(subject: Subject, case: InputCase, tools: Tools) -> str:
    """Prints the bits of each result, then each flag."""
    hardware = tools.platform.hardware
    everything, lines, arguments, formats = sum(hardware.exception_bits), [], [], []
    for at, type_ in enumerate(subject.results):
        width = stored_width(type_)
        words = -(-width // 64)
        lines.append(f"%b{at} = bitcast {type_} %r{at} to i{width}")
        lines.append(f"%z{at} = zext i{width} %b{at} to i{64 * words + 64}")
        for word in reversed(range(words)):
            lines.append(f"%s{at}.{word} = lshr i{64 * words + 64} %z{at}, {64 * word}")
            lines.append(f"%w{at}.{word} = trunc i{64 * words + 64} %s{at}.{word} to i64")
            arguments.append(f"i64 %w{at}.{word}")
        formats.append(f"0x%0{-(-(width - 64 * words + 64) // 4)}lX" + "%016lX" * (words - 1))
    for at, (name, bit) in enumerate(zip(EXCEPTION_NAMES, hardware.exception_bits, strict=True)):
        lines += [f"%t{at} = lshr i32 %flags, {bit.bit_length() - 1}", f"%f{at} = and i32 %t{at}, 1"]
        arguments.append(f"i32 %f{at}")
        formats.append(f"{name}=%d")
    set_mode = f"call void @llvm.set.rounding(i32 {NEAREST_AWAY})"
    if case.mode != NEAREST_AWAY:
        set_mode = f"call i32 @fesetround(i32 {hardware.mode_codes[case.mode]})"
    text = " ".join(formats)
    needed = [
        "fesetround",
        "feclearexcept",
        "fetestexcept",
        "printf",
        *["fegetround"] * ("@fegetround" in subject.text),
    ]
    return (
        f'@llfp.format = private constant [{len(text) + 2} x i8] c"{text}\\0A\\00"\n\n'
        "define i32 @main() strictfp {\n"
        f"  {set_mode} strictfp\n"
        f"  call i32 @feclearexcept(i32 {everything}) strictfp\n"
        f"{subject.call(subject.literals(case.row)).join(switching_flushing(subject, tools.platform))}"
        f"  %flags = call i32 @fetestexcept(i32 {everything}) strictfp\n"
        + "".join(f"  {line}\n" for line in lines)
        + f"  call i32 (ptr, ...) @printf(ptr @llfp.format, {', '.join(arguments)}) strictfp\n"
        "  ret i32 0\n}\n\n" + declarations(subject.text, needed)
    )


def reproducer(title: str, mismatch: Mismatch, subject: Subject, case: InputCase, origin: Origin) -> str:
    tools, emulator, supplied, version = origin
    target, arguments = tools.platform, shlex.join(tools.llc_arguments)
    run = f"{shlex.join([f'qemu-{target.architecture}', *emulator[1:5]])} " if emulator else ""
    linker = "cc" if target.is_native else f"{target.architecture}-linux-gnu-gcc"
    verdict = "LangRef allows this, but it is not what the hardware is known to do."
    comments = [
        f"{title} on {target.name}: {mismatch.symptom}".replace("RUN:", "RUN"),
        "This breaks LangRef." if mismatch.severity is Severity.BREAKS else verdict,
        f"Seen with {version} at {' and '.join(mismatch.levels)}, {'under QEMU' if emulator else 'natively'}.",
        *([f"The code calls {', '.join(mismatch.runtime_calls)}."] if mismatch.runtime_calls else []),
        *([f"llfp supplied {', '.join(supplied)}; link a runtime that has the same."] if supplied else []),
        "",
        f"input:     {', '.join(mismatch.inputs) or 'none'}",
        f"rounding:  {mismatch.rounding}",
        f"expected:  {mismatch.expected}",
        f"observed:  {mismatch.observed}",
        "",
        f"RUN: llc {arguments.replace('%', '%%')} < %s",
        f"{shlex.quote(os.path.basename(tools.llc))} {arguments} -filetype=obj bug.ll",
        f"{linker} -no-pie bug.o -lm -o bug && {run}./bug",
        "",
        *mismatch.assembly.splitlines(),
    ]
    header = "".join(f"; {''.join(filter(str.isprintable, line))}".rstrip() + "\n" for line in comments)
    return f'{header}\ntarget triple = "{target.triple}"\n\n{subject.text}\n{_main(subject, case, tools)}'
