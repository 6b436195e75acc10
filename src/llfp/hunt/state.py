"""The output folder: a report for each fault, and a state from which the hunt goes on."""

import fcntl
import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from llfp.errors import InputError, Span
from llfp.files import write_whole
from llfp.hunt.causes import Rewrite
from llfp.hunt.quarry import Reduced, Suspect
from llfp.hunt.result import Fault, Tally
from llfp.ir.toolchain import as_bytes

FORMAT = 1
STATE = "hunt.json"
REPORT_NAME = re.compile(r"\d{3,}-[a-z0-9-]*\.ll")


@dataclass
class Group:
    """The findings of one cause. The fault's `reproducer` is a name within the folder, or empty until it is written."""

    fault: Fault
    report: str
    signs: list[tuple[str, Rewrite]] = field(default_factory=list)
    """Each is a kind and a rewrite, by which a finding is known without reducing it."""


class State:
    def __init__(self, folder: str, settings: dict[str, object], baseline: Iterable[str]) -> None:
        self.folder, self._settings, self.baseline = folder, json.loads(json.dumps(settings)), frozenset(baseline)
        self._path = os.path.join(folder, STATE)
        self.tally = Tally()
        self.groups: dict[str, Group] = {}
        self._stale: set[str] = set()
        if os.path.lexists(self._path):
            self._read()

    def explaining(self, suspect: Suspect) -> Group | None:
        for group in self.groups.values():
            if any(kind == suspect.kind and each.explains(suspect.rewrite) for kind, each in group.signs):
                return group
        named = (each for cause, each in self.groups.items() if cause.endswith(f": {suspect.general_cause}"))
        return next(named, None)

    def add(self, suspect: Suspect, reduced: Reduced) -> Group:
        """The group of a reduced finding, which is yet to be counted. A smaller function replaces its report."""
        fault = reduced.fault
        group = self.groups.setdefault(fault.cause, Group(replace(fault, count=0), reduced.report))
        if fault.instructions < group.fault.instructions:
            name = "" if self._is_edited(group) else group.fault.reproducer
            group.fault = replace(fault, count=group.fault.count, reproducer=name)
            group.report = reduced.report
            self._stale.add(fault.cause)
        signs = [(kind, each) for kind in (suspect.kind, fault.kind) for each in reduced.rewrites]
        group.signs = list(dict.fromkeys([*group.signs, *signs]))
        return group

    def _is_edited(self, group: Group) -> bool:
        """A report in which the user has written stays, and the next gets another name."""
        if not group.fault.reproducer or group.fault.cause in self._stale:
            return False
        try:
            with open(os.path.join(self.folder, group.fault.reproducer), "rb") as file:
                return file.read() != as_bytes(group.report)
        except OSError:
            return False

    def fault(self, group: Group) -> Fault:
        return replace(group.fault, reproducer=os.path.join(self.folder, group.fault.reproducer))

    def save(self) -> None:
        """The state goes first, since a report that is lost can be written from it."""
        reports = {}
        for number, (cause, group) in enumerate(self.groups.items(), 1):
            if cause not in self.baseline:
                if not group.fault.reproducer:
                    group.fault = replace(group.fault, reproducer=self._free_name(number, cause))
                path = os.path.join(self.folder, group.fault.reproducer)
                if cause in self._stale or not os.path.exists(path):
                    reports[path] = [as_bytes(group.report)]
        faults = [
            {"fault": asdict(each.fault), "report": each.report, "signs": [[k, str(r)] for k, r in each.signs]}
            for each in self.groups.values()
        ]
        content = {"format": FORMAT, "settings": self._settings, "tally": asdict(self.tally), "faults": faults}
        write_whole({self._path: [json.dumps(content, indent=1).encode(), b"\n"], **reports})
        self._stale.clear()

    def _free_name(self, number: int, cause: str) -> str:
        name = f"{number:03}-{re.sub('[^a-z0-9]+', '-', cause.partition(' -> ')[0].lower())[:70].strip('-')}"
        while os.path.lexists(os.path.join(self.folder, f"{name}.ll")):
            name += "-new"
        return f"{name}.ll"

    def _read(self) -> None:
        span = Span(self._path)
        try:
            with open(self._path, "rb") as file:
                content = json.load(file)
            if content["format"] != FORMAT:
                raise InputError(f"this state has format {content['format']!r}, and llfp reads {FORMAT}", span)
            if changed := [name for name, each in self._settings.items() if content["settings"].get(name) != each]:
                lack = f"this folder holds a hunt that differs in its {' and '.join(changed)}"
                raise InputError(f"{lack}: give another --output, or remove the folder", span)
            self.tally = _checked(Tally(**content["tally"]), Tally())
            for each in content["faults"]:
                fault = Fault(**each["fault"] | {"inputs": tuple(each["fault"]["inputs"])})
                _checked(fault, Fault("", "", "", "", "", "", "", (), 0, ""))
                if fault.reproducer and not REPORT_NAME.fullmatch(fault.reproducer):
                    raise ValueError(fault.reproducer)
                signs = [(kind, Rewrite.read(text)) for kind, text in each["signs"]]
                self.groups[fault.cause] = Group(fault, "" + each["report"], signs)
        except json.JSONDecodeError as error:
            raise InputError(f"not a hunt's state: {error.msg}", Span(self._path, error.lineno, error.colno)) from None
        except (AttributeError, KeyError, TypeError, ValueError, RecursionError) as error:
            raise InputError(f"not a hunt's state: missing or bad entry: {error}", span) from None


def _checked(read: Any, model: object) -> Any:
    """A record from the file, whose fields must have the types of the model's."""
    for name, each in vars(read).items():
        if type(each) is not type(getattr(model, name)) or (isinstance(each, int | float) and not each >= 0):
            raise ValueError(name)
    return read


@contextmanager
def held(folder: str) -> Iterator[None]:
    """Make the folder, and keep other hunts out of it."""
    if not folder:
        raise InputError("the name of the output folder is empty")
    if os.path.exists(folder) and not os.path.isdir(folder):
        raise InputError("this is not a folder, so no reports can be written there", Span(folder))
    os.makedirs(folder, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError("another hunt is running in this folder", Span(folder)) from None
        except OSError:
            pass  # Some file systems have no locks.
        yield
    finally:
        os.close(descriptor)
