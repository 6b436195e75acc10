"""Time the user's benchmark under each way of building."""

from collections.abc import Iterator, Sequence

from llfp.errors import InputError
from llfp.triage.licences import BASELINE
from llfp.triage.plan import FAST, STRICT, Plan
from llfp.triage.project.shell import Finished, Limit
from llfp.triage.result import Speed
from llfp.triage.search.preconditions import tail
from llfp.triage.search.trials import TrialRunner

_FEWEST_RUNS, _MOST_RUNS, _ENOUGH_SECONDS = 3, 10, 1.5


def measure(runner: TrialRunner, fix: Plan | None) -> Iterator[Speed]:
    """The best of several runs, since noise only ever adds time."""
    baseline = Plan(options=(("", BASELINE[:1]),), link_options=BASELINE[1:])
    plans = {"strict": STRICT, "fast-math": FAST, " ".join(BASELINE): baseline} | ({"fix": fix} if fix else {})
    limit = Limit()
    for name, plan in plans.items():
        passes = runner.run(plan, f"timing: {name}").passed
        runs = _repeat(runner, limit)
        if plan is STRICT:
            if not runs[-1].succeeded:
                raise InputError(f"the benchmark fails in the strict build:\n{tail(runs[-1])}")
            limit = runs[0].limit(slack=2)
        if runs[-1].succeeded:
            yield Speed(name, passes, min(run.seconds for run in runs), min(run.cpu_seconds for run in runs))
        else:
            yield Speed(name, passes, None, None)


def recommend(speeds: Sequence[Speed]) -> str | None:
    timed = {speed.name: speed.seconds for speed in speeds if speed.passes and speed.seconds is not None}
    return min(timed, key=timed.__getitem__, default=None)


def _repeat(runner: TrialRunner, limit: Limit) -> list[Finished]:
    assert runner.commands.bench
    runs: list[Finished] = []
    while len(runs) < _FEWEST_RUNS or (len(runs) < _MOST_RUNS and sum(run.seconds for run in runs) < _ENOUGH_SECONDS):
        runs.append(runner.shell(runner.commands.bench, limit))
        if not runs[-1].succeeded:
            break
    return runs
