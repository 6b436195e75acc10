"""Results as JUnit XML, which CI services display."""

import tempfile
from collections import Counter
from itertools import chain
from xml.etree.ElementTree import Element, SubElement, tostring

from llfp.check.result import Result, Verdict
from llfp.cli.files import Output
from llfp.cli.output import safe
from llfp.cli.verdicts import Layout, details
from llfp.errors import InputError
from llfp.files import naming
from llfp.ir import full_name


class JUnitReport:
    """Incorrect is a failure, bad input an error, and undecided or known is skipped."""

    def __init__(self, output: Output) -> None:
        self._output = output
        self._cases = tempfile.TemporaryFile("w+", encoding="utf-8")  # noqa: SIM115  (the totals have to come first)
        self._counts: Counter[str] = Counter()
        self._seconds = 0.0

    def add(self, result: Result, known: bool) -> None:
        case = Element(
            "testcase",
            classname=safe(result.file),
            name=safe(full_name(result.function).removeprefix("@")),
            time=f"{result.seconds:.4f}",
        )
        if not result.verdict.is_right:
            tag = "failure" if result.verdict is Verdict.INCORRECT and not known else "skipped"
            message = f"{result.verdict}{' (known)' * known}: {safe(result.reason)}"
            element = SubElement(case, tag, {"type": result.kind.value} if result.kind else {}, message=message)
            element.text = "\n".join(details(result, Layout(120, colour=False)))
        elif result.vacuous:
            SubElement(case, "system-out").text = safe(result.reason)
        self._seconds += result.seconds
        self._keep(case)

    def add_error(self, error: InputError) -> None:
        case = Element("testcase", classname=safe(error.span.file if error.span else "llfp"), name="input")
        SubElement(case, "error", message=safe(str(error)))
        self._keep(case)

    def write(self) -> None:
        counts = self._counts
        head = (
            '<?xml version="1.0" encoding="utf-8"?>\n<testsuites>\n<testsuite name="llfp check"'
            f' tests="{counts["testcase"]}" failures="{counts["failure"]}" errors="{counts["error"]}"'
            f' skipped="{counts["skipped"]}" time="{self._seconds:.4f}">\n'
        )
        with self._cases:
            self._cases.seek(0)
            self._output.write(chain([head], self._cases, ["</testsuite>\n</testsuites>\n"]))

    def _keep(self, case: Element) -> None:
        self._counts.update(element.tag for element in case.iter())
        with naming(tempfile.gettempdir()):
            self._cases.write(tostring(case, encoding="unicode") + "\n")
            self._cases.flush()
