"""Time each command and API call on generated inputs, and show how the time grows with the input.

Every figure is CPU time, that of worker processes included. Each call runs in a fresh process, after a small call that
pays for the imports. Growth is the time at full size over that at a quarter of it, so linear work shows about 4.
"""

import argparse
import contextlib
import importlib.util
import multiprocessing
import re
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from random import Random
from typing import NamedTuple

import llfp

MAY_BE_UNDEF = "float @(float %x, float %y)"
BINARY = "float @(float noundef %x, float noundef %y)"
STRICT = BINARY + " strictfp"
USE = "declare void @use(float)\n"


def function(signature, name, body):
    return f"define {signature.replace('@', '@' + name)} {{\n" + "\n".join(body) + "\n}\n"


def pair(signature, body, size, **changes):
    """`body` gives the source, and with `changed` the target."""
    source, target = body(size, changed=False, **changes), body(size, changed=True, **changes)
    return function(signature, "src", source) + function(signature, "tgt", target) + USE


def chain(size, changed=False, flags="", wrong=False):
    """Arithmetic on recent values. The change commutes operands and turns divisions into products."""
    random, values = Random(1), ["%x", "%y"]
    for i in range(size):
        opcode, a, b = random.choice(["fadd", "fmul", "fsub"]), values[-1], random.choice(values[-6:])
        if i % 50 == 25:
            opcode, b = ("fmul", "0.5") if changed else ("fdiv", "2.0")
        elif changed and wrong and i == size - 3:
            opcode = "fdiv"
        elif changed and opcode != "fsub":
            a, b = b, a
        values.append(f"%v{i}")
        yield f"%v{i} = {opcode} {flags} float {a}, {b}"
    yield f"ret float {values[-1]}"


def branches(size, changed=False):
    """Triangles one after another. The change turns each into a select."""
    value = "%x"
    yield "br label %b0"
    for i in range(size):
        yield f"b{i}:\n%c{i} = fcmp olt float {value}, {i}.0"
        if changed:
            yield f"%t{i} = fmul float %y, {value}\n%p{i} = select i1 %c{i}, float %t{i}, float {value}"
        else:
            yield f"br i1 %c{i}, label %then{i}, label %join{i}"
            yield f"then{i}:\n%t{i} = fmul float {value}, %y\nbr label %join{i}"
            yield f"join{i}:\n%p{i} = phi float [%t{i}, %then{i}], [{value}, %b{i}]"
        yield f"br label %b{i + 1}"
        value = f"%p{i}"
    yield f"b{size}:\nret float {value}"


def stores(size, changed=False):
    for i in range(size):
        yield f"%p{i} = getelementptr inbounds float, ptr %p, i64 {i}\n%l{i} = load float, ptr %p{i}"
        yield f"%m{i} = fmul float %l{i}, 0.5" if changed else f"%m{i} = fdiv float %l{i}, 2.0"
        yield f"%q{i} = getelementptr inbounds float, ptr %q, i64 {i}\nstore float %m{i}, ptr %q{i}"
    yield "ret void"


def through_locals(size, changed=False):
    """As unoptimised code does, the source keeps each value in a local of its own."""
    value = "%x"
    for i in range(size):
        yield f"%v{i} = fmul float {value}, %y"
        value = f"%v{i}"
        if not changed:
            yield f"%p{i} = alloca float\nstore float {value}, ptr %p{i}\n%l{i} = load float, ptr %p{i // 2}"
        yield f"%s{i} = fadd float {value}, %{f'v{i // 2}' if changed else f'l{i}'}"
        value = f"%s{i}"
    yield f"ret float {value}"


def rewritten_branches(size, changed=False):
    """Arithmetic among branches, with each branch, sum and comparison respelled as a peephole pass would."""
    value = "%x"
    yield "%n = fptosi float %y to i32\nbr label %b0"
    for i in range(size // 8):
        yield f"b{i}:\n%k{i} = " + (f"add nsw i32 %n, -{i}" if changed else f"sub nsw i32 %n, {i}")
        yield f"%c{i} = icmp slt i32 %k{i}, 8" if changed else f"%c{i} = icmp sgt i32 %k{i}, 7"
        yield f"br i1 %c{i}, " + (f"label %j{i}, label %t{i}" if changed else f"label %t{i}, label %j{i}")
        yield f"t{i}:\n%f{i} = sitofp i32 %k{i} to float"
        yield f"%v{i} = call float @llvm.fmuladd.f32(float {value}, float %f{i}, float 1.5)\nbr label %j{i}"
        yield f"j{i}:\n%p{i} = phi float [%v{i}, %t{i}], [{value}, %b{i}]\nbr label %b{i + 1}"
        value = f"%p{i}"
    yield f"b{size // 8}:\nret float {value}"


def calls(size, changed=False):
    for i in range(size):
        yield f"%m{i} = fadd float %x, {i}.0" if changed else f"%m{i} = fadd float {i}.0, %x"
        yield f"call void @use(float %m{i})"
    yield "ret void"


def vector_pair(lanes):
    v = f"<{lanes} x double>"
    source = [f"%a = fsub {v} splat (double -0.0), %x", f"%b = fdiv {v} %y, %a", f"%r = fadd {v} %b, %x"]
    target = [f"%b = fdiv {v} %y, %x", f"%r = fsub {v} %x, %b"]
    return pair(
        f"{v} @({v} noundef %x, {v} noundef %y)",
        lambda _, changed: [*(target if changed else source), f"ret {v} %r"],
        lanes,
    )


def small_pairs(count):
    """Two modules, with that many ten-instruction functions each."""
    return ["".join(function(BINARY, f"f{i}", chain(10, changed)) for i in range(count)) for changed in (False, True)]


def large_module(megabytes):
    one = function(BINARY, "NAME", chain(100))
    return "".join(one.replace("NAME", f"f{i}") for i in range(int(megabytes * 1e6) // len(one) + 1))


def constants(size):
    """Functions of 100 instructions that all fold."""
    return "".join(
        function("float @()", f"f{i}", [f"%x = fadd float {i}.0, 0.5", "%y = fdiv float 1.0, 3.0", *chain(97)])
        for i in range(size // 100 + 1)
    )


def strict_sums(size, changed=False):
    """Strict additions in any rounding mode, and a call after each 50. The change commutes them."""
    yield "%v0 = fneg float %x"
    for i in range(size):
        operands = f"float %y, float %v{i}" if changed else f"float %v{i}, float %y"
        metadata = 'metadata !"round.dynamic", metadata !"fpexcept.strict"'
        yield f"%v{i + 1} = call float @llvm.experimental.constrained.fadd.f32({operands}, {metadata}) strictfp"
        if i % 50 == 49:
            yield f"call void @use(float %v{i}) strictfp"
    yield f"ret float %v{size}"


def strict_function(size):
    return function(STRICT, "f", strict_sums(size)) + USE


def hot_loop(steps):
    """Eight steps an iteration, of which three are floating-point."""
    body = f"""entry:\nbr label %loop\nloop:
        %i = phi i32 [0, %entry], [%next, %loop]\n%sum = phi double [0.0, %entry], [%more, %loop]
        %next = add nsw i32 %i, 1\n%n = sitofp i32 %next to double
        %term = fdiv double 1.0, %n\n%more = fadd double %sum, %term
        %again = icmp slt i32 %next, {steps // 8}\nbr i1 %again, label %loop, label %done
        done:\nret double %more"""
    return function("double @()", "f", [body])


def loop_through_memory(steps):
    """Twelve steps an iteration, with the loads, stores and call of unoptimised code."""
    body = f"""%i = alloca i32\n%sum = alloca double\nstore i32 0, ptr %i\nstore double 0.0, ptr %sum
        br label %loop\nloop:
        %old = load i32, ptr %i\n%next = add nsw i32 %old, 1\nstore i32 %next, ptr %i
        %n = sitofp i32 %next to double\n%root = call double @llvm.sqrt.f64(double %n)
        %so.far = load double, ptr %sum\n%more = fadd double %so.far, %root\nstore double %more, ptr %sum
        %now = load i32, ptr %i\n%again = icmp slt i32 %now, {steps // 12}\nbr label %test\ntest:
        br i1 %again, label %loop, label %done\ndone:\nret double %more"""
    return function("double @()", "f", [body]) + "declare double @llvm.sqrt.f64(double)\n"


def parse(text):
    return f"{sum(len(list(each.instructions())) for each in llfp.parse(text).functions.values()):,} instructions"


def check(texts):
    texts = [texts] if isinstance(texts, str) else texts
    results = llfp.check(*texts, options=llfp.Options(timeout=60), jobs=1)
    return ", ".join(sorted({each.verdict.value for each in results}))


def run(text):
    return llfp.run(text).result.lanes[0].text


def optimize(text, check=False):
    result = llfp.optimize(text, check=check, jobs=1)
    return "undecided, so left alone" if result.left_alone else f"{len(result.changed):,} changed"


def lint(text):
    return f"{len(llfp.lint(llfp.parse(text), jobs=1).findings):,} findings"


def deps(text):
    return f"{len(llfp.deps(text).edges):,} edges"


def reduce(text):
    return f"{llfp.reduce(text, jobs=1).instructions[1]} instructions left"


class Case(NamedTuple):
    name: str
    size: int
    unit: str
    generate: Callable
    call: Callable
    """Gives a word on its answer, since a fast `unknown` is no gain."""


def one_function(size):
    """`opt` drops its first instruction, and so has a change to check."""
    return function("float @(float noundef %z, float noundef %y)", "f", ["%x = fmul float %z, 1.0", *chain(size)])


def chain_pair(**changes):
    return partial(pair, BINARY, chain, **changes)


def pair_in_module(megabytes):
    return large_module(megabytes) + chain_pair()(10)


CASES = [
    Case("parse, every body", 50, "MB", large_module, parse),
    Case("check, one pair of a module", 50, "MB", pair_in_module, check),
    Case("check, small pairs", 1000, "pairs", small_pairs, check),
    Case("check, right", 5000, "instructions", chain_pair(), check),
    Case("check, right without noundef", 5000, "instructions", partial(pair, MAY_BE_UNDEF, chain), check),
    Case("check, wrong", 5000, "instructions", chain_pair(wrong=True), check),
    Case("check, right with nnan nsz", 5000, "instructions", chain_pair(flags="nnan nsz"), check),
    Case("check, wrong with nnan nsz", 5000, "instructions", chain_pair(flags="nnan nsz", wrong=True), check),
    Case("check, strict", 1000, "operations", partial(pair, STRICT, strict_sums), check),
    Case("check, vectors", 64, "lanes", vector_pair, check),
    Case("check, branches", 200, "branches", partial(pair, BINARY, branches), check),
    Case("check, rewritten throughout", 2000, "instructions", partial(pair, BINARY, rewritten_branches), check),
    Case("check, stores", 128, "stores", partial(pair, "void @(ptr noundef %p, ptr noundef %q)", stores), check),
    Case("check, locals", 1000, "locals", partial(pair, BINARY, through_locals), check),
    Case("check, calls", 1000, "calls", partial(pair, "void @(float noundef %x)", calls), check),
    Case("run, hot loop", 200_000, "steps", hot_loop, run),
    Case("run, loop through memory", 200_000, "steps", loop_through_memory, run),
    Case("opt, folding, unchecked", 100_000, "instructions", constants, optimize),
    Case("opt, one function, checked", 5000, "instructions", one_function, partial(optimize, check=True)),
    Case("lint, module", 4, "MB", large_module, lint),
    Case("lint, one function", 5000, "instructions", one_function, lint),
    Case("deps, strict function", 5000, "operations", strict_function, deps),
    Case("reduce", 1000, "instructions", chain_pair(wrong=True), reduce),
]


def cpu_seconds():
    return sum(sum(resource.getrusage(whose)[:2]) for whose in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))


def timed(call, *arguments):
    started = cpu_seconds()
    answer = call(*arguments)
    return cpu_seconds() - started, answer


def measure(case, size):
    def in_child(pipe):
        case.call(case.generate(0 if case.unit == "MB" else 8))
        pipe.send(timed(case.call, case.generate(size)))

    receiver, sender = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(target=in_child, args=(sender,))
    child.start()
    sender.close()
    try:
        return receiver.recv()
    finally:
        child.join()


def print_growth(cases, scale):
    print("| Call | Size | Seconds | A second | Growth | Answer |\n| --- | --- | --- | --- | --- | --- |")
    for case in cases:
        size = case.size * scale if case.unit == "MB" else max(32, int(case.size * scale))
        quarter, _ = measure(case, size / 4 if case.unit == "MB" else size // 4)
        seconds, answer = measure(case, size)
        rate = f"{size / seconds:,.{0 if size >= 100 * seconds else 1}f}"
        row = (case.name, f"{size:,g} {case.unit}", f"{seconds:.2f}", rate, f"{seconds / quarter:.1f}", answer)
        print(f"| {' | '.join(row)} |", flush=True)


def print_start_up(pattern):
    """Whole processes on small inputs, each the best of five."""
    files = {
        "right.ll": chain_pair()(10),
        "wrong.ll": chain_pair(wrong=True)(10),
        "loop.ll": hot_loop(80),
        "fold.ll": constants(0),
        "strict.ll": strict_function(10),
    }
    commands = "check right.ll,check wrong.ll,run loop.ll,opt fold.ll,lint strict.ll,deps strict.ll,reduce wrong.ll"
    programs = {f"llfp {each}": ["-m", "llfp", *each.split()] for each in commands.split(",")}
    programs = {name: words for name, words in programs.items() if re.search(pattern, f"start-up {name}")}
    if not programs:
        return
    code = "import numpy" if importlib.util.find_spec("numpy") else "pass"
    print(f"| Command | Seconds | Times `{code}` |\n| --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name, text in files.items():
            Path(name).write_text(text)
        yardstick = None
        for name, words in {f'python -c "{code}"': ["-c", code], **programs}.items():
            start = partial(subprocess.run, [sys.executable, *words], capture_output=True, text=True)
            seconds, done = min((timed(start) for _ in range(5)), key=lambda each: each[0])
            if done.returncode != ("check wrong" in name):
                sys.exit(f"`{name}` ended with status {done.returncode}:\n{done.stderr}")
            yardstick = yardstick or seconds
            print(f"| `{name}` | {seconds:.2f} | {seconds / yardstick:.1f} |", flush=True)
    print()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--match", default="", metavar="REGEX", help="only the rows whose name has this, or `start-up`")
    parser.add_argument("--scale", type=float, default=1, help="a factor on every size (1)")
    arguments = parser.parse_args()
    print_start_up(arguments.match)
    if cases := [case for case in CASES if re.search(arguments.match, case.name)]:
        print_growth(cases, arguments.scale)


if __name__ == "__main__":
    main()
