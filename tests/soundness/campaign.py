"""Mutate pairs, ask llfp about each mutant, and hold its verdict against the oracle."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from random import Random
from typing import NamedTuple

from soundness.lanes import Unsupported
from soundness.mutants import mutate
from soundness.oracle import Oracle

import llfp
from llfp.check import pairing
from llfp.check.merging import standalone
from llfp.ir.model import Function


class Pair(NamedTuple):
    name: str
    source: Function
    target: Function

    @property
    def text(self):
        return standalone([self.source, self.target])


class Finding(NamedTuple):
    kind: str
    pair: Pair
    detail: str

    def __str__(self):
        return f"; {self.kind}: {self.pair.name}\n; {self.detail}\n{self.pair.text}"


@dataclass
class Report:
    counts: Counter = field(default_factory=Counter)
    faults: list = field(default_factory=list)
    """Wrong verdicts and crashes."""
    undecided: list = field(default_factory=list)


def pairs_of(module, after=None):
    """The pairs of one module, or the functions that differ in two."""
    selection = pairing.Selection()
    names = pairing.same_name_pairs(module, after, selection) if after else pairing.own_pairs(module, selection)
    for each in names:
        source, target = module.functions[each[0]], (after or module).functions[each[1]]
        if not after or pairing.fingerprint(source) != pairing.fingerprint(target):
            yield Pair(f"{module.file} @{source.name}", source, target)


def read_pairs(folder):
    for path in sorted(folder.rglob("*.ll")):
        if path.name.endswith(".src.ll"):
            yield from pairs_of(llfp.read(path), llfp.read(str(path).removesuffix("src.ll") + "tgt.ll"))
        elif not path.name.endswith(".tgt.ll"):
            yield from pairs_of(llfp.read(path))


def can_run(pair):
    with suppress(Unsupported, llfp.InputError):
        Oracle(pair.source, pair.target).search(Random(0), 3)
        return True
    return False


def mutants(pairs, seed, count):
    """Mutants that are the same for a seed, whatever the count. Most have one change, in the target."""
    for number in range(count):
        random = Random(f"{seed} {number}")
        name, *sides = random.choice(pairs)
        for _ in range(random.choice((1, 1, 1, 2))):
            side = random.random() < 0.65
            sides[side], change = mutate(random, sides[side])
            name += f", {change} in the {('source', 'target')[side]}"
        yield Pair(f"{name} (seed {seed}, mutant {number})", *sides)


def _shown(trial):
    arguments, environment = trial
    lanes = [[hex(lane) if isinstance(lane, int) else lane for lane in each] for each in arguments]
    return f"the sides differ on {lanes} in {environment}"


def _examine(pair, result, tries, report):
    oracle, random, counts = Oracle(pair.source, pair.target), Random(pair.name.rpartition("(")[2]), report.counts
    if result.verdict == "incorrect":
        confirmed = oracle.reproduces(result.counterexample)
        counts[{True: "reproduced", False: "not reproduced", None: "beyond the oracle"}[confirmed]] += 1
        if confirmed is False:
            shown = [[lane.bits or lane.text for lane in each.lanes] for each in result.counterexample.inputs]
            detail = f"{result.reason}; on {shown} in {result.counterexample.environment}"
            report.faults.append(Finding("false counterexample", pair, detail))
        # How often the oracle finds a difference unaided is how often it would notice a wrong proof.
        counts["found unaided"] += oracle.search(random, tries) is not None
    elif result.verdict in ("correct", "allowed"):
        is_excused = result.verdict == "allowed" and oracle.is_licensed
        if trial := oracle.differs_grossly(random) if is_excused else oracle.search(random, tries):
            report.faults.append(Finding(f"wrongly {result.verdict}", pair, _shown(trial)))


def judge(pairs, tries=100, timeout=2.0):
    """Check each pair, and try so many inputs on it."""
    report, pairs = Report(), list(pairs)
    sides = [(each.source, each.target) for each in pairs]
    results = list(llfp.check_functions(sides, options=llfp.Options(timeout=timeout), jobs=1))
    for pair, result in zip(pairs, results, strict=True):
        report.counts[str(result.verdict)] += 1
        if result.verdict in ("unknown", "unsupported"):
            # A counterexample that its own replay denies is the mark of a wrong normalisation.
            is_fault = result.method == "crash" or "replay" in result.reason
            (report.faults if is_fault else report.undecided).append(Finding(str(result.verdict), pair, result.reason))
        try:
            _examine(pair, result, tries, report)
        except Unsupported:
            report.counts["not run"] += 1
    return report
