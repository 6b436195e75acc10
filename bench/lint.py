"""Time `lint` on generated IR of several shapes, at two sizes, against reading the same IR.

Times are CPU seconds. Growth is the time for each instruction at the large size over that at the small: 1 is linear.
"""

import argparse
import gc
import time
from collections.abc import Callable

import llfp

ATTRIBUTES = '"no-nans-fp-math"="true" "no-infs-fp-math"="true" "no-signed-zeros-fp-math"="true"'
PRELUDE = """
declare void @opaque()
declare i32 @fesetround(i32)
define linkonce_odr i1 @_ZSt5isnand(double nofpclass(nan inf) %x) {
  %slot = alloca double
  store double %x, ptr %slot
  %v = load double, ptr %slot
  %r = call i1 @llvm.is.fpclass.f64(double %v, i32 3)
  ret i1 %r
}
"""


def define(lines: list[str], name: str = "f", attributes: str = ATTRIBUTES) -> str:
    body = "\n".join(lines)
    return f"define double @{name}(double nofpclass(nan inf) %x, ptr %p) {attributes} {{\nentry:\n{body}\n}}\n"


def compensated_step(i: int) -> list[str]:
    return [
        f"%a{i} = getelementptr double, ptr %p, i64 {i}",
        f"%v{i} = load double, ptr %a{i}",
        f"%s{i} = load double, ptr %sum",
        f"%t{i} = fadd fast double %s{i}, %v{i}",
        f"%d{i} = fsub fast double %t{i}, %s{i}",
        f"%e{i} = fsub fast double %d{i}, %v{i}",
        f"store double %e{i}, ptr %a{i}",
        f"store double %t{i}, ptr %sum",
        f"%n{i} = call i1 @_ZSt5isnand(double %t{i})",
    ]


START = ["%sum = alloca double", "store double %x, ptr %sum"]
END = ["%r = load double, ptr %sum", "ret double %r"]


def one_block(size: int) -> str:
    return define([*START, *(line for i in range(size // 9) for line in compensated_step(i)), *END])


def small_functions(size: int) -> str:
    return "".join(define([*START, *compensated_step(0), *END], f"f{i}") for i in range(size // 13))


def branches_in_a_loop(size: int) -> str:
    lines = [*START, "br label %b0"]
    for i in range(size // 12):
        lines += [f"b{i}:", *compensated_step(i), f"br i1 %n{i}, label %c{i}, label %b{i + 1}"]
        lines += [f"c{i}:", "store double 0x7FF0000000000000, ptr %sum", f"br label %b{i + 1}"]
    return define([*lines, f"b{size // 12}:", "br i1 %n0, label %b0, label %end", "end:", *END])


def early_returns(size: int) -> str:
    steps = range(size // 8)
    lines = [*START, *(f"%w{i} = alloca double" for i in steps), "br label %b0"]
    for i in steps:
        lines += [f"b{i}:", f"store double %x, ptr %w{i}", f"%v{i} = load double, ptr %w{i}"]
        lines += [f"%t{i} = fmul fast double %v{i}, %v{i}", f"store double %t{i}, ptr %w{i}"]
        lines += [f"store double %t{i}, ptr %sum", f"%n{i} = fcmp fast une double %t{i}, %t{i}"]
        lines += [f"br i1 %n{i}, label %end, label %b{i + 1}"]
    return define([*lines, f"b{len(steps)}:", "br label %end", "end:", *END])


def strict_code(size: int) -> str:
    lines = ["%t0 = fneg double %x", "br label %b0"]
    for i in range(size // 4):
        lines += [
            f"b{i}:",
            f"%m{i} = call i32 @fesetround(i32 {i % 4 * 1024}) strictfp",
            f"%t{i + 1} = call double @llvm.experimental.constrained.fadd.f64(double %t{i}, double %x, "
            'metadata !"round.upward", metadata !"fpexcept.strict") strictfp',
            f"%n{i} = call i1 @llvm.experimental.constrained.fcmps.f64(double %t{i}, double %t{i}, "
            'metadata !"uno", metadata !"fpexcept.strict") strictfp',
            f"br i1 %n{i}, label %b{i}, label %b{i + 1}",
        ]
    return define([*lines, f"b{size // 4}:", "ret double %x"], attributes="strictfp")


def measure(shape: Callable[[int], str], size: int) -> tuple[int, float, float, int]:
    """The instructions, the seconds to read them, the seconds to read and lint them, and the findings."""
    text = PRELUDE + shape(size)
    gc.collect()
    gc.disable()
    start = time.process_time()
    module = llfp.parse(text)
    instructions = sum(1 for function in module.functions.values() for _ in function.instructions())
    read = time.process_time()
    report = llfp.lint(module)
    end = time.process_time()
    gc.enable()
    if report.errors:
        raise report.errors[0]
    return instructions, read - start, end - start, len(report)


def main() -> None:
    shapes = {
        each.__name__: each for each in (one_block, small_functions, branches_in_a_loop, early_returns, strict_code)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=100_000, help="instructions at the large size")
    parser.add_argument("--shape", choices=shapes, action="append")
    arguments = parser.parse_args()
    print(f"{'shape':20}{'instructions':>13}{'findings':>10}{'seconds':>9}{'÷ reading':>11}{'growth':>8}")
    for name in arguments.shape or shapes:
        measure(shapes[name], 200)  # Imports and caches.
        few, _, short, _ = measure(shapes[name], arguments.size // 4)
        many, reading, long, findings = measure(shapes[name], arguments.size)
        growth = (long / many) / (short / few)
        print(f"{name:20}{many:13,}{findings:10,}{long:9.2f}{long / reading:11.1f}{growth:8.2f}", flush=True)


if __name__ == "__main__":
    main()
