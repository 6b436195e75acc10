"""Random loops over memory, optimised before and after a mutation. The processor says which pairs differ."""

import ctypes
import random
import re
import subprocess

from support import needs_clang, tool

from llfp import ir
from llfp.check.decide import decide
from llfp.kernel.options import Options

PLACES = ("s", "t", "p[0]", "p[1]", "q[0]", "p[i & 3]", "a[0]", "a[i & 1]", "*(u8 *)q", "((u8 *)a)[1]")
PASSES = ("sroa", "sroa,gvn,dse", "sroa,instcombine<no-verify-fixpoint>", "function(sroa,early-cse),function-attrs")
PRELUDE = "typedef unsigned __attribute__((aligned(1), may_alias)) u32; typedef unsigned char u8;\n"


def statement(generator):
    def value():
        return generator.choice((*PLACES, "i", str(generator.randrange(4))))

    assignment = f"{generator.choice(PLACES)} = {value()} {generator.choice('+^')} {value()};"
    return generator.choice((
        *[assignment] * 4,
        f"if (i == {generator.choice((1, 50))}) {assignment}",
        f"__builtin_memmove({generator.choice('pqa')}, {generator.choice('pqa')}, {generator.choice((2, 4, 8))});",
    ))  # fmt: skip


def program(name, parts):
    before, first, second, after = parts
    return (
        f"unsigned {name}(u32 *p, u32 *q, unsigned n) {{ unsigned s = 1, t = 2, i = 0; u32 a[2] = {{3, 4}}; {before}"
        f" for (; i < n; i++) {{ {first} {second} }} {after} return s + a[0]; }}\n"
    )


def outcomes(function):
    """What it returns and leaves in memory, for pointers that are apart, equal or overlapping."""
    for distance in (32, 0, 4, 1):
        for turns in (0, 1, 2, 3, 60):
            memory = ctypes.create_string_buffer(random.Random(turns).randbytes(64))
            yield function(ctypes.byref(memory), ctypes.byref(memory, distance), turns), memory.raw


def verdicts(folder, seed, count):
    """For each pair: its C, its verdict, whether it was mutated, and whether its sides differed when run."""
    generator, texts = random.Random(seed), ([], [])
    for number in range(count):
        parts = [statement(generator) for _ in range(4)]
        texts[0].append(program(f"f{number}", parts))
        if number % 3:
            parts[generator.randrange(4)] = generator.choice(("", statement(generator)))
        texts[1].append(program(f"f{number}", parts))
    sides = []
    for side, (text, passes) in enumerate(zip(texts, ("verify", PASSES[seed % len(PASSES)]), strict=True)):
        file, library = folder / f"{seed}.{side}.ll", folder / f"{seed}.{side}.so"
        emit = ["-O1", "-Xclang", "-disable-llvm-passes", "-fno-discard-value-names", "-fno-strict-aliasing", "-S"]
        subprocess.run(
            [tool("clang"), *emit, "-emit-llvm", "-xc", "-", "-o", file],
            input=PRELUDE + "".join(text),
            text=True,
            check=True,
        )
        subprocess.run([tool("opt"), "-S", f"-passes={passes}", file, "-o", file], check=True)
        subprocess.run([tool("clang"), "-w", "-shared", "-fPIC", file, "-o", library], check=True)
        sides.append((ir.read(file), ctypes.CDLL(str(library))))
    for source, target in zip(*texts, strict=True):
        name = re.search(r"f\d+", source)[0]
        ours, theirs = (list(outcomes(getattr(library, name))) for _, library in sides)
        result = decide(*(module.functions[name] for module, _ in sides), Options(timeout=0.5, poison_inputs=False))
        yield source + target, result, source != target, ours != theirs


@needs_clang
def test_no_verdict_contradicts_the_processor(tmp_path):
    seen = set()
    for text, result, mutated, differ in (each for seed in range(2) for each in verdicts(tmp_path, seed, 9)):
        assert not (differ and result.verdict == "correct"), text
        assert mutated or result.verdict != "incorrect", text + result.reason
        seen.add((mutated, differ))
    assert {(True, True), (False, False)} <= seen
