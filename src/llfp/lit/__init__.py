"""Standing in for opt: running the real one, checking what it did, and keeping a log of that."""

from typing import TYPE_CHECKING

from llfp.exports import on_first_use

if TYPE_CHECKING:
    from llfp.lit.api import DEFAULT_SECONDS, check_opt
    from llfp.lit.command import OptCommand
    from llfp.lit.log import DEFAULT_LOG, Log, Run
    from llfp.lit.process import RealOpt, end_as

__all__ = ["DEFAULT_LOG", "DEFAULT_SECONDS", "Log", "OptCommand", "RealOpt", "Run", "check_opt", "end_as"]
_HOMES = dict.fromkeys(("DEFAULT_SECONDS", "check_opt"), "llfp.lit.api") | {"OptCommand": "llfp.lit.command"}
_HOMES |= dict.fromkeys(("DEFAULT_LOG", "Log", "Run"), "llfp.lit.log")
_HOMES |= dict.fromkeys(("RealOpt", "end_as"), "llfp.lit.process")
__getattr__ = on_first_use(__name__, _HOMES)
