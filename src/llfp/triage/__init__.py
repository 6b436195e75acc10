"""Find the line and the flag by which `-ffast-math` breaks a program, and keep the speed."""

from llfp.triage.api import triage
from llfp.triage.lab import Event
from llfp.triage.result import Cause, Fix, Remark, Report, Speed, Status

__all__ = ["Cause", "Event", "Fix", "Remark", "Report", "Speed", "Status", "triage"]
