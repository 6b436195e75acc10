"""What a graphics shader hands to the next stage."""

from llfp.ir.catalogue.effects import Effect
from llfp.semantics.operation import Operation
from llfp.semantics.state.values import Lanes
from llfp.semantics.targets.signatures import Intrinsics

DEFINITIONS = Intrinsics("amdgcn")
_FORMS = (
    ("exp.f32", ["float"] * 4),
    ("exp.i32", ["i32"] * 4),
    ("exp.compr.v2f16", ["<2 x half>"] * 2),
    ("exp.compr.v2i16", ["<2 x i16>"] * 2),
)


@DEFINITIONS.whole(*(DEFINITIONS.declare(name, "void", "i32", "i32", *data, "i1", "i1") for name, data in _FORMS))
def export(op: Operation, target: Lanes, enabled: Lanes, *rest: Lanes) -> Lanes:
    """An event that shows the operands of which the mask enables a channel."""
    *data, done, is_valid = rest
    mask, channels = op.immediate(enabled[0]), len(data[0])
    shown = [lane for n, each in enumerate(data) if mask >> n * channels & (1 << channels) - 1 for lane in each]
    op.machine.cannot_refute("what the next stage reads of an export is not modelled")
    op.machine.emit(f"call of @llvm.{op.name} {mask} {op.written[2].type}", target + done + is_valid + shown, sees=None)
    op.machine.does(Effect.WRITES_INACCESSIBLE)
    return []
