"""The sentences that the terminal and the HTML report share."""

from llfp.triage.licences import LICENCES
from llfp.triage.result import Cause, Report, Speed, Status


def headline(report: Report) -> str:
    causes = _count(len(report.causes), "cause")
    if report.status is Status.OUT_OF_TIME:
        found = f", with {causes} traced in part" if report.causes else ""
        fix = " The fix for what is known is verified." if report.verified else ""
        return f"The time budget ran out{found}.{fix} Run the same command to go on."
    if report.status is Status.UNVERIFIED and not report.causes:
        return "The failure lies in no line of the sources."
    return {
        Status.FIXED: f"{causes}, and a fix verified by a clean build with plain clang.",
        Status.UNVERIFIED: f"{causes}, but no fix that passes a clean build with plain clang.",
        Status.PASSES: "The tests pass with fast-math, so there is no failure to trace.",
        Status.REPORTED: f"Fast-math changes the code of {_count(len(report.uses), 'line')}.",
    }[report.status]


def details(cause: Cause) -> list[tuple[str, str]]:
    """Labelled sentences about a cause."""
    rows = [("licence", "; ".join(LICENCES[name].meaning for name in cause.licences))]
    rows += [("effect", cause.effect), ("value", cause.value or "")]
    if cause.together:
        rows.append(("together", f"It fails only together with {', '.join(cause.together)}."))
    if cause.harness:
        rows.append(("harness", "This is in the tests, not in the code under test."))
    return [(label, text) for label, text in rows if text]


def timing(speed: Speed, strict: Speed) -> str:
    verdict = "tests pass" if speed.passes else "tests fail"
    if speed.seconds is None or strict.seconds is None:
        return f"did not finish, {verdict}"
    return f"{speed.seconds:.3f} s (CPU {speed.cpu_seconds:.3f} s), {strict.seconds / speed.seconds:.2f}x, {verdict}"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
