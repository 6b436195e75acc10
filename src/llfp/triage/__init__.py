"""Find the line and the flag by which `-ffast-math` breaks a program, and keep the speed."""

from typing import TYPE_CHECKING

from llfp.exports import on_first_use

if TYPE_CHECKING:
    from llfp.triage.api import DEFAULT_BUDGET, DEFAULT_OUTPUT, triage
    from llfp.triage.report.wording import details, headline, timing
    from llfp.triage.result import Cause, Event, Fix, Remark, Report, Speed, Status

__all__ = [
    "DEFAULT_BUDGET", "DEFAULT_OUTPUT", "Cause", "Event", "Fix", "Remark", "Report", "Speed", "Status", "details",
    "headline", "timing", "triage",
]  # fmt: skip
_HOMES = dict.fromkeys(__all__, "llfp.triage.result")
_HOMES |= dict.fromkeys(("DEFAULT_BUDGET", "DEFAULT_OUTPUT", "triage"), "llfp.triage.api")
_HOMES |= dict.fromkeys(("details", "headline", "timing"), "llfp.triage.report.wording")
__getattr__ = on_first_use(__name__, _HOMES)
