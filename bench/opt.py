"""Measurements of `llfp opt`.

corpus FOLDER    every pass on every .ll file, unchecked: opt must accept the output, and check must not refute it
lengths FOLDER   the *strictfp* files, against opt -passes=instsimplify where check accepts that
rules            each identity in each format, under a sample of environments (or, with --sample 0, all of them)
masks            lower-fpclass for all 1,024 masks in each format and form
speed            each pass, unchecked, on one function of 25,000 and of 100,000 instructions
"""

import argparse
import gc
import random
import sys
import time
from collections import Counter
from pathlib import Path

sys.path.remove(str(Path(__file__).resolve().parent))  # There `opt` is this file.
sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from opt.instances import SETTINGS, formats_of, instance, makers_of, simplified
from opt.masks import FORMS, wrong_masks

import llfp
from llfp.errors import InputError
from llfp.ieee.formats import FORMATS
from llfp.ir.toolchain import run_opt
from llfp.opt import PASSES, optimize
from llfp.opt.identities import IDENTITIES

ACCEPTED = (llfp.Verdict.CORRECT, llfp.Verdict.ALLOWED)


def corpus(arguments: argparse.Namespace) -> bool:
    options, faults = llfp.Options(llfp.Rules(constrained_nan=arguments.constrained_nan), arguments.timeout), 0
    for passes in arguments.passes or PASSES:
        pairs, start = [], time.perf_counter()
        for path in sorted(arguments.folder.rglob("*.ll")):
            try:
                result = optimize(path, passes, options=options, check=False)
                run_opt(result.text, ["-passes=verify"], str(path))
            except InputError as error:
                faults += 1
                print(f"{passes}: {path}: {error}")
                continue
            before, after = llfp.read(path), llfp.parse(result.text, str(path))
            pairs += [(before.functions[name], after.functions[name]) for name in result.changed]
        verdicts = Counter()
        if 0 < arguments.sample < len(pairs):
            verdicts["not sampled"] = len(pairs) - arguments.sample
            pairs = random.Random(0).sample(pairs, arguments.sample)
        for result in llfp.check_functions(pairs, options=options, jobs=1) if pairs else ():
            verdicts[str(result.verdict)] += 1
            if result.verdict is llfp.Verdict.INCORRECT or (arguments.verbose and result.verdict not in ACCEPTED):
                print(f"{passes}: {result.file} @{result.function}: {result.verdict}: {result.reason}")
        faults += verdicts["incorrect"]
        print(
            f"{passes}: {verdicts.total()} changed, {dict(verdicts)}, {time.perf_counter() - start:.0f} s", flush=True
        )
    return not faults


def lengths(arguments: argparse.Namespace) -> bool:
    longer = 0
    for rival in ("quiet", "plain"):
        options, counts = llfp.Options(llfp.Rules(constrained_nan=rival)), Counter()
        for path in sorted(arguments.folder.rglob("*strictfp*.ll")):
            before, result = llfp.read(path), optimize(path, options=options, jobs=1)
            ours = llfp.parse(result.text, str(path))
            theirs = llfp.parse(run_opt(before.text, ["-passes=instsimplify"], str(path)), str(path))
            pairs = [(each, theirs.functions[name]) for name, each in before.functions.items() if each.is_definition]
            counts["left alone by our check"] += len(result.left_alone)
            for verdict in llfp.check_functions(pairs, options=options, jobs=1):
                a, b = (len(list(side.functions[verdict.function].instructions())) for side in (ours, theirs))
                outcome = "shorter" if a < b else "longer" if a > b else "equal"
                counts[outcome if verdict.verdict in ACCEPTED else f"LLVM's is {verdict.verdict}"] += 1
                if outcome == "longer" and verdict.verdict in ACCEPTED:
                    print(f"longer: {path} @{verdict.function}")
        longer += counts["longer"]
        print(f"--constrained-nan {rival}: {dict(counts)}")
    return not longer


def rules(arguments: argparse.Namespace) -> bool:
    counts, generator = Counter(), random.Random(1)
    for identity in IDENTITIES:
        for f in formats_of(identity) if identity.name in (arguments.rule or [identity.name]) else ():
            for setting in generator.sample(SETTINGS, arguments.sample or len(SETTINGS)):
                if text := instance(identity, f, setting, generator.choice(makers_of(identity))):
                    fired, result = simplified(text, setting.rules)
                    counts[str(result.verdict) if fired else "did not fire"] += 1
                    if result.verdict not in ACCEPTED or not fired:
                        print(f"{identity.name}: {fired}, {result.verdict}: {result.reason}\n{text}", flush=True)
    print(dict(counts))
    return set(counts) == {"correct"}


def masks(_: argparse.Namespace) -> bool:
    faults = 0
    for name in FORMATS:
        for form in FORMS:
            start = time.perf_counter()
            wrong = wrong_masks(name, form, range(1024))
            faults += len(wrong)
            print(
                f"{name}, {form}: {1024 - len(wrong)} proved, {time.perf_counter() - start:.0f} s",
                *wrong[:5],
                flush=True,
            )
    return not faults


def large_module(size: int) -> str:
    """One function with guards, identities, constants, repeats, conversions, class tests and calls."""
    lines = ["define double @half(double %x) {\n%r = fmul double %x, 0.5\nret double %r\n}"]
    lines += ["define double @f(double %x0, double %y, ptr %p) {", "br label %b0"]
    for n in range(size // 20):
        lines.append(f"""b{n}:
  %nan{n} = fcmp uno double %x{n}, 0.0
  br i1 %nan{n}, label %join{n}, label %number{n}
number{n}:
  %a{n} = fmul double %x{n}, 1.0
  %k{n} = fadd double {n}.0, 0.5
  %c{n} = fmul nnan double %a{n}, %k{n}
  %d{n} = fmul double %k{n}, %a{n}
  %e{n} = fadd double %c{n}, %d{n}
  %u{n} = fptoui double %e{n} to i64
  %v{n} = uitofp i64 %u{n} to double
  %w{n} = call double @llvm.fabs.f64(double %v{n})
  %t{n} = call i1 @llvm.is.fpclass.f64(double %e{n}, i32 {n % 1024})
  %s{n} = select i1 %t{n}, double %w{n}, double %y
  %h{n} = call double @half(double %s{n})
  %dead{n} = fdiv double %h{n}, %y
  store double %h{n}, ptr %p
  br label %join{n}
join{n}:
  %m{n} = phi double [ %h{n}, %number{n} ], [ %y, %b{n} ]
  %q{n} = fsub double %m{n}, %y
  %x{n + 1} = call double @llvm.sqrt.f64(double %q{n})
  br label %b{n + 1}""")
    return "\n".join([*lines, f"b{size // 20}:\nret double %x{size // 20}\n}}\n"])


def speed(arguments: argparse.Namespace) -> bool:
    def seconds(text: str, passes: str) -> float:
        gc.collect()  # What earlier runs left is not this one's cost.
        start = time.process_time()
        optimize(text, passes, check=False)
        return time.process_time() - start

    plain = [large_module(size) for size in (25_000, 100_000)]
    strict = [optimize(each, "strictify", check=False, rounding="dynamic", exceptions="strict").text for each in plain]
    cases = [(name, name, plain) for name in arguments.passes or PASSES] + [("simplify, strict", "simplify", strict)]
    for label, passes, texts in cases:
        small, large = (seconds(each, passes) for each in texts)
        print(f"{label}: {large:.1f} s of processor time, {large / small:.1f} times that of a quarter", flush=True)
    return True


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    measurements = {each.__name__: each for each in (corpus, lengths, rules, masks, speed)}
    parser.add_argument("measurement", choices=measurements)
    parser.add_argument("folder", nargs="?", type=Path, default=Path())
    parser.add_argument("--passes", action="append", help="only this pass or pipeline; may be repeated")
    parser.add_argument("--rule", action="append", help="only this identity; may be repeated")
    parser.add_argument("--sample", type=int, default=0, help="how many functions or environments to check (all)")
    parser.add_argument("--constrained-nan", default="quiet")
    parser.add_argument("--timeout", type=float, default=3.0)
    parser.add_argument("--verbose", action="store_true", help="list what is undecided too")
    given = parser.parse_args()
    sys.exit(not measurements[given.measurement](given))
