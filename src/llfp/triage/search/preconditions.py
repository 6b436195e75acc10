"""What must hold before a search means anything."""

import os

from llfp.errors import InputError
from llfp.triage.plan import FAST, STRICT, Plan
from llfp.triage.project.shell import Finished
from llfp.triage.search.trials import TrialResult, TrialRunner

_REPEAT_SECONDS, _MOST_REPEATS = 1.0, 10
_SHOWN_LINES = 15


def check_strict(runner: TrialRunner, notes: list[str]) -> TrialResult:
    """Build and test without fast-math, and learn how long that takes."""
    strict = runner.run(STRICT, "the strict build", fresh=True)
    if not strict.activity.units or _foreign_objects(runner, strict):
        strict = _retry_with_make_overridden(runner, strict, notes)
    if not strict.passed:
        raise InputError(
            f"the strict build {strict}, so fast-math is not to blame. It ran with clang, in a copy of "
            f"{runner.workspace.root}{_quote(strict.last)}"
        )
    if not strict.activity.units:
        raise InputError(
            "the build did not use the compiler wrappers: it compiled no C or C++ file with $CC or $CXX.\n"
            "Have it take its compiler from those variables, and give --clean if it found nothing to rebuild."
        )
    if foreign := _foreign_objects(runner, strict):
        notes.append(f"Not built through the wrappers, and so not searched: {', '.join(foreign[:5])}.")
    runner.reference = strict
    return strict


def check_repeatable(runner: TrialRunner, strict: TrialResult) -> None:
    """Find out how to rebuild, and make sure that the strict build passes every time."""
    again = runner.run(STRICT, "the strict build, again")
    if not again.passed or _work(again) != _work(strict):
        if "test" in again.stages and not again.passed and not runner.commands.clean:
            raise _flaky("strict", "passed, and then failed", again.last)
        runner.incremental = False
        again = runner.run(STRICT, "the strict build, cleaned")
        if again.passed and _work(strict) - _work(again):
            raise InputError("the build does not compile its sources again after they change: check --clean")
    for finished in [again.last, *_repeats(runner, STRICT, again)]:
        if not finished.succeeded:
            raise _flaky("strict", "passed, and then failed", finished)


def check_fast(runner: TrialRunner) -> TrialResult:
    """Build and test with fast-math, and make sure that the result is the same every time."""
    fast = runner.run(FAST, "the fast build")
    if any(finished.succeeded != fast.passed for finished in _repeats(runner, FAST, fast)):
        raise _flaky("fast", "both passed and failed", fast.last)
    runner.verdicts[FAST.digest()] = fast.passed
    return fast


def tail(finished: Finished) -> str:
    return "\n".join(line[:200] for line in finished.output.strip().splitlines()[-_SHOWN_LINES:])


def _repeats(runner: TrialRunner, plan: Plan, outcome: TrialResult) -> list[Finished]:
    """More runs of the tests, as many as are cheap. They need no new build unless building is part of them."""
    if runner.incremental and "test" in outcome.stages and outcome.built == set(outcome.activity.units):
        count = max(1, min(_MOST_REPEATS, int(_REPEAT_SECONDS / outcome.last.seconds)))
        return [runner.retest(plan) for _ in range(count)]
    return [runner.run(plan, "the same build, again").last]


def _retry_with_make_overridden(runner: TrialRunner, first: TrialResult, notes: list[str]) -> TrialResult:
    """`CC = gcc` in a Makefile beats the environment, and an assignment in MAKEFLAGS beats that."""
    usual = runner.environment
    assignments = " ".join(f"{name}={path}" for name, path in runner.wrappers.paths.items())
    runner.environment = usual | {"MAKEFLAGS": f"{usual.get('MAKEFLAGS', '')} {assignments}".strip()}
    second = runner.run(STRICT, "the strict build, overriding the Makefile's compiler", fresh=True)
    if len(second.activity.units) > len(first.activity.units):
        notes.append("The Makefile names its own compiler. It was overridden, as by `make CC=clang CXX=clang++`.")
    else:
        runner.environment = usual
    return second


def _foreign_objects(runner: TrialRunner, outcome: TrialResult) -> list[str]:
    made = set(map(os.path.realpath, runner.wrappers.outputs))
    linked = {
        os.path.realpath(os.path.join(command.folder, name))
        for command in outcome.activity.commands
        for name in command.inputs
        if name.endswith(".o")
    }
    return sorted(runner.workspace.display(name) for name in linked - made if runner.workspace.contains(name))


def _work(outcome: TrialResult) -> set[str]:
    """The sources compiled, without the temporary files of home-made probes."""
    return {unit.path for unit in outcome.activity.units if os.path.exists(unit.path)}


def _flaky(build: str, behaviour: str, finished: Finished) -> InputError:
    return InputError(f"the tests are flaky: the {build} build {behaviour}, with nothing changed{_quote(finished)}")


def _quote(finished: Finished) -> str:
    return f":\n{text}" if (text := tail(finished)) else ""
