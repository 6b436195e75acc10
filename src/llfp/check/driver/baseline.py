"""Known findings, so that CI fails only on new ones."""

import json
import os
from pathlib import Path

from llfp.check.result import Result, Verdict
from llfp.errors import InputError, Span

FORMAT = 1


class Baseline:
    """Findings by file and function. Files are named relative to `path`, so it holds from any working directory."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._folder = Path(path).absolute().parent
        self._verdicts: dict[tuple[str, str], Verdict] = {}

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> "Baseline":
        baseline, span = cls(path), Span(os.fspath(path))
        try:
            content = json.loads(Path(path).read_bytes())
            if content["format"] != FORMAT:
                raise InputError(f"this baseline has format {content['format']!r}, and llfp reads {FORMAT}", span)
            for finding in content["findings"]:
                baseline._verdicts[finding["file"], finding["function"]] = Verdict(finding["verdict"])
        except OSError as error:
            raise InputError(f"{error.strerror} (--write-baseline makes one)", span) from None
        except json.JSONDecodeError as error:
            raise InputError(f"not a baseline: {error.msg}", Span(span.file, error.lineno, error.colno)) from None
        except (KeyError, TypeError, ValueError, RecursionError) as error:
            raise InputError(f"not a baseline: missing or bad entry: {error}", span) from None
        return baseline

    def __len__(self) -> int:
        return len(self._verdicts)

    def add(self, result: Result) -> None:
        """Record `result`, unless it is right."""
        if not result.verdict.is_right and not self.covers(result):
            self._verdicts[self._key(result)] = result.verdict

    def update(self, other: "Baseline") -> None:
        """Take over all that another lists. It may lie in another folder."""
        for (file, function), verdict in other._verdicts.items():
            self.add(Result(file if file.startswith("<") else str(other._folder / file), function, verdict, "", ""))

    def covers(self, result: Result) -> bool:
        """Whether this finding is known. A function that was undecided and is now incorrect is news."""
        if result.verdict.is_right:
            return False
        known = self._verdicts.get(self._key(result))
        return known is Verdict.INCORRECT or (known is not None and result.verdict is not Verdict.INCORRECT)

    def names_in(self, file: str) -> list[str]:
        """The functions that are listed for a file, as the baseline spells it."""
        return [function for listed, function in self._verdicts if listed == file]

    def text(self) -> str:
        """The content of the file: sorted, with one finding a line, so that it merges well."""
        findings = (
            "  " + json.dumps({"file": file, "function": function, "verdict": verdict})
            for (file, function), verdict in sorted(self._verdicts.items())
        )
        return f'{{"format": {FORMAT}, "findings": [\n' + ",\n".join(findings) + "\n]}\n"

    def _key(self, result: Result) -> tuple[str, str]:
        is_path = not result.file.startswith("<")
        return os.path.relpath(result.file, self._folder) if is_path else result.file, result.function
