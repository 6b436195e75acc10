"""Find the line and the flag by which `-ffast-math` breaks a program, and keep the speed."""

from typing import TYPE_CHECKING

from llfp.exports import on_first_use

if TYPE_CHECKING:
    from llfp.triage.api import triage
    from llfp.triage.lab import Event
    from llfp.triage.result import Cause, Fix, Remark, Report, Speed, Status

__all__ = ["Cause", "Event", "Fix", "Remark", "Report", "Speed", "Status", "triage"]
__getattr__ = on_first_use(
    __name__,
    {
        "triage": "llfp.triage.api",
        "Event": "llfp.triage.lab",
        "Cause": "llfp.triage.result",
        "Fix": "llfp.triage.result",
        "Remark": "llfp.triage.result",
        "Report": "llfp.triage.result",
        "Speed": "llfp.triage.result",
        "Status": "llfp.triage.result",
    },
)
