"""Make pairs, mutate them, ask llfp about the mutants, and hold its verdicts against the oracle."""

import subprocess
import time
import traceback
from collections import Counter
from dataclasses import dataclass, field
from random import Random
from typing import NamedTuple

from soundness.lanes import Unsupported
from soundness.mutants import mutate
from soundness.oracle import Oracle, reached
from soundness.routines import PREAMBLE, routine
from soundness.units import text_of, unit
from support import tool

import llfp
from llfp.check.decide import decide
from llfp.check.driver import pairing
from llfp.hunt.generation.functions import generate
from llfp.hunt.generation.mix import mix_for
from llfp.ir.model import Function

_INSTCOMBINE = "instcombine<no-verify-fixpoint>"
PIPELINES = [
    f"sroa,early-cse<memssa>,{_INSTCOMBINE}", "function(gvn,dse,memcpyopt)", "function-attrs", "default<O1>",
    "default<O2>", "function(loop-mssa(licm),gvn,simplifycfg)", "cgscc(inline,function-attrs),function(sroa,adce)",
    f"reassociate,{_INSTCOMBINE},early-cse", "function(loop(indvars,loop-deletion,loop-unroll-full),sccp,sink)",
    f"inferattrs,function({_INSTCOMBINE},jump-threading,correlated-propagation,slp-vectorizer,tailcallelim)",
]  # fmt: skip
_X86 = 'target triple = "x86_64-unknown-linux-gnu"\n'
_NO_PROCESSOR = 'target datalayout = "e-i64:64-i128:128-f80:128-n8:16:32:64-S128"\n'
_FOLDS = mix_for()
_UNDECIDED = ("unknown", "unsupported")
_WORLDS, _STEPS, _RUNS = 10, 200, 4
"""What the oracle spends on a mutant before llfp sees it. One that llfp accepts gets several times as much."""


class Pair(NamedTuple):
    name: str
    source: Function
    target: Function


class Finding(NamedTuple):
    kind: str
    name: str
    detail: str
    source: str
    target: str

    def __str__(self):
        return f"; {self.kind}: {self.name}\n; {self.detail}\n{self.source}\n; The target:\n{self.target}"


@dataclass
class Report:
    counts: Counter = field(default_factory=Counter)
    """By group and name, such as ("verdict", "correct")."""
    faults: list = field(default_factory=list)
    """Wrong verdicts and crashes."""
    doubts: list = field(default_factory=list)
    """Pairs from opt that either party takes for wrong. LLVM may be at fault."""

    def add(self, other):
        self.counts.update(other.counts)
        self.faults += other.faults
        self.doubts += other.doubts


def pairs_of(module, after=None):
    """The pairs of one module, or the functions of the same name in two."""
    selection = pairing.Selection()
    for each in pairing.same_name_pairs(module, after, selection) if after else pairing.own_pairs(module, selection):
        yield Pair(f"{module.file} @{each[0]}", module.functions[each[0]], (after or module).functions[each[1]])


def read_pairs(folder):
    for path in sorted(folder.rglob("*.ll")):
        if path.name.endswith(".src.ll"):
            yield from pairs_of(llfp.read(path), llfp.read(str(path).removesuffix("src.ll") + "tgt.ll"))
        elif not path.name.endswith(".tgt.ll"):
            yield from pairs_of(llfp.read(path))


def optimized(text, passes):
    command = [tool("opt"), "-S", f"-passes={passes}"]
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def generated_pairs(seed, how_many, scalable=False):
    """Random functions before and after one run of opt. Some are paired with themselves, before it or after."""
    random = Random(f"programs {seed}")
    texts, declarations = [], {}
    for number in range(how_many):
        if random.random() < 0.12:
            made = generate(random, f"f{number}", _FOLDS)
            texts.append(made.definition + "\n")
            declarations |= {name: line + "\n" for name, line in made.needs.items() if f"{name}(" not in PREAMBLE}
        else:
            texts.append(routine(random, f"f{number}", scalable=scalable))
    text = (_NO_PROCESSOR if scalable else _X86) + PREAMBLE + "".join([*texts, *declarations.values()])
    passes = random.choice(PIPELINES)
    # The first run only spells out the data layout, as the second will.
    before, after = (llfp.parse(optimized(text, each)) for each in ("verify", passes))
    for number in range(how_many):
        modules = random.choice([(before, after)] * 4 + [(after, after), (before, before)])
        yield Pair(f"seed {seed}, function {number}, {passes}", *(each.functions[f"f{number}"] for each in modules))


def features(pair):
    found = set()
    for function in (*reached(pair.source), *reached(pair.target)):
        earlier = set()
        for block in function.blocks:
            earlier.add(block.name)
            for each in block.instructions:
                name = each.callee_name or ""
                is_there = {
                    "memory": each.opcode in ("load", "store") or name.startswith("llvm.mem"),
                    "calls": each.call and not name.startswith("llvm."),
                    "loops": each.opcode == "br" and earlier.intersection(each.labels),
                    "rewrite flags": each.flags & {"reassoc", "contract"},
                    "scalable vectors": getattr(each.type, "scalable", False),
                    "typed handlers": name.startswith("llvm.eh.typeid.for"),
                    "the environment": "strictfp" in function.attributes,
                }
                found |= {feature for feature, holds in is_there.items() if holds}
    combined = found & {"memory", "calls", "loops"}
    return (
        found
        | ({"memory, calls or loops"} if combined else set())
        | ({"memory, calls and loops"} if len(combined) == 3 else set())
    )


def _fault(oracle, target, result, difference):
    """The kind of fault that a result shows, and the evidence."""
    if getattr(result, "vacuous", None) and (world := oracle.defined_world()):
        return "wrongly vacuous", f"the source is defined with {world}"
    if result.verdict.is_right:
        is_exact = result.verdict == "correct"
        difference = difference or oracle.search(target, 3 * _WORLDS, is_exact, 2 * _STEPS, 4 * _RUNS)
        difference = difference or (not is_exact and oracle.differs_grossly(target))
        return difference and (f"wrongly {result.verdict}", difference)
    if result.verdict != "incorrect":
        return None
    if oracle.written.module.text == target.module.text and oracle.written.name == target.name:
        return "identity refuted", result.reason
    if not difference and result.counterexample and oracle.reproduces(target, result.counterexample) is False:
        shown = [[lane.bits or lane.text for lane in each.lanes] for each in result.counterexample.inputs]
        return "false counterexample", f"{result.reason}; on {shown} in {result.counterexample.environment}"
    return None


def _traceback():
    return " ".join(traceback.format_exc(limit=-2).split())


def judge(pair, report, timeout, oracle=None, difference=None):
    """Ask llfp, and note any fault. Gives the verdict."""
    try:
        result = decide(pair.source, pair.target, llfp.Options(timeout=timeout, advice=False))
    except Exception:
        verdict, fault = "crash", ("crash", _traceback())
    else:
        try:
            verdict, fault = str(result.verdict), _fault(oracle or Oracle(pair.source), pair.target, result, difference)
        except Unsupported:
            verdict, fault = str(result.verdict), None
    if fault:
        report.faults.append(Finding(fault[0], pair.name, fault[1], pair.source.module.text, pair.target.module.text))
    return verdict


def _mutants(random, pair, oracle, how_many):
    """Distinct mutants, each with its kind of change and an oracle for its source."""
    seen = {(pair.source.module.text, pair.target.module.text)}
    for _ in range(how_many):
        # Most change the target alone, since the runs of the source can then be kept.
        (name, *sides), places = pair, random.choices(([1], [0], [0, 1]), (83, 12, 5))[0]
        for place in places:
            sides[place], change = mutate(random, sides[place])
            name += f", {change} in the {('source', 'target')[place]}"
        if (texts := tuple(each.module.text for each in sides)) not in seen:
            seen.add(texts)
            yield Pair(name, *sides), change, Oracle(sides[0]) if 0 in places else oracle


def _try_pair(random, pair, report, timeout, share, how_many, limit):
    counts, oracle = report.counts, Oracle(pair.source, random.random())
    if not any(oracle.worlds(_WORLDS // 2)):
        counts["pairs", "never defined for the oracle"] += 1
        return
    difference, start = oracle.search(pair.target, _WORLDS, steps=_STEPS, runs=_RUNS), time.process_time()
    verdict = judge(pair, report, timeout, oracle, difference)
    counts["pairs", verdict] += 1
    if difference or verdict == "incorrect":
        texts = pair.source.module.text, pair.target.module.text
        report.doubts.append(Finding(f"{verdict} as given", pair.name, difference or "the oracle sees none", *texts))
        return  # Its mutants would all be wrong for that one reason.
    # A wrong proof of a mutant takes about as long as the proof of its pair. Time-outs cost most, and show nothing.
    patience = 1 if verdict in _UNDECIDED else 4
    timeout = min(timeout, max(timeout / 4, 1.5 * (time.process_time() - start)))
    for mutant, change, own in _mutants(random, pair, oracle, how_many):
        if not patience or counts["judged", "mutants"] >= limit:
            return
        difference = own.search(mutant.target, _WORLDS, steps=_STEPS, runs=_RUNS)
        outcome = "wrong" if difference else "no difference"
        counts["oracle", outcome] += 1
        if difference or random.random() < share:
            verdict = judge(mutant, report, timeout, own, difference)
            patience -= verdict in _UNDECIDED
            counts.update([("judged", "mutants"), ("verdict", verdict), ("change", change)])
            counts.update(
                [("oracle and verdict", f"{outcome}, {verdict}"), *(("feature", f) for f in features(mutant))]
            )
            counts.update([("difference", difference.partition(":")[0])] if difference else [])


def run(pairs, seed, per_pair=30, timeout=0.2, share=0.1, limit=10**9):
    """Judge each pair, and up to `limit` mutants in all.

    A mutant that the oracle cannot tell from its source seldom shows a fault, so llfp sees only a `share` of those.
    """
    report = Report()
    for number, (name, *sides) in enumerate(pairs):
        if report.counts["judged", "mutants"] >= limit:
            break
        try:
            pair = Pair(name, *map(unit, sides))
            _try_pair(Random(f"mutants {seed} {number}"), pair, report, timeout, share, per_pair, limit)
        except Unsupported:
            report.counts["pairs", "beyond the oracle"] += 1
        except Exception:  # A long run goes on.
            report.faults.append(Finding("error in the campaign", name, _traceback(), *map(text_of, sides)))
    return report
