"""Run `llfp triage` on each project of tests/triage/projects, or on those named, and print what it cost."""

import os
import sys
import tempfile
from pathlib import Path
from statistics import mean

sys.path.insert(0, str(Path(__file__).parent.parent / "tests" / "triage"))

from triage_projects import NAMES, Project

from llfp.triage import triage


def gain_kept(report):
    """The share of the time that fast-math saves which the fix saves too."""
    seconds = {speed.name: speed.cpu_seconds for speed in report.speeds}
    return (seconds["strict"] - seconds["fix"]) / (seconds["strict"] - seconds["fast-math"])


def main(names):
    rows = []
    for name in names:
        project = Project.named(name)
        if project.lacking:
            print(f"{name:24} needs {project.lacking}")
            continue
        with tempfile.TemporaryDirectory() as folder:
            start = sum(os.times()[:4])
            bench = "make bench" if "bench" in project.settings else None
            report = triage(*project.commands, bench=bench, folder=project.write(Path(folder)))
        mistakes, cpu_seconds = project.mistakes(report.causes), sum(os.times()[:4]) - start
        rows.append((report.verified and not mistakes, report.trials, report.seconds, cpu_seconds))
        verdict = "right" if rows[-1][0] else f"WRONG: {report.status} {mistakes}"
        kept = f", keeps {gain_kept(report):.0%} of the gain" if bench and report.verified else ""
        print(f"{name:24} {report.trials:3} trials {report.seconds:5.1f} s (CPU {cpu_seconds:4.1f} s)  {verdict}{kept}")
        for line in [*(cause.effect for cause in report.causes), *(report.fix.steps if report.fix else ())]:
            print(f"    {line}", flush=True)
    right, trials, seconds, cpu_seconds = zip(*rows, strict=True)
    print(
        f"{sum(right)}/{len(rows)} right; on average {mean(trials):.1f} trials, "
        f"{mean(seconds):.1f} s (CPU {mean(cpu_seconds):.1f} s)"
    )
    return all(right)


if __name__ == "__main__":
    sys.exit(not main(sys.argv[1:] or NAMES))
