"""One lane of arithmetic, with its flags and the licences of its run."""

from soundness import floats, integers, pointers
from soundness.lanes import POISON, Loose, lane_types
from soundness.processor import Format

from llfp.ir.model import REWRITE_FLAGS

_ROUNDING_OPERATIONS = {"fadd", "fsub", "fmul", "fdiv", "vector.reduce.fadd", "vector.reduce.fmul"}


def flagged(run, flags, kinds, lanes):
    if not flags:
        return lanes
    pairs = zip(kinds, lanes, strict=True)
    return [floats.flagged(run, flags, f, run.known(f, [x])[0]) if isinstance(f, Format) else x for f, x in pairs]


def arithmetic(run, instruction, operation, to, kinds, row):
    if run.is_source and run.is_licensed and (operation.flags & REWRITE_FLAGS or "fpmath" in instruction.metadata):
        run.used_licence = run.approximate = True
        if operation.flags & REWRITE_FLAGS - {"contract"}:
            operation = operation._replace(flags=operation.flags | {"nsz"})
    if run.flags and operation.name in (*_ROUNDING_OPERATIONS, "fcmp", *floats.EXTREMES):
        operation, run.approximate = operation._replace(flags=operation.flags | run.flags), True
    lane = floats.apply(run, operation, to, kinds, row)
    if instruction in run.gained and operation.name in _ROUNDING_OPERATIONS and isinstance(lane, int):
        run.approximate = True
        return lane ^ (to.least_normal < lane & ~to.sign < to.infinity)
    return POISON if "nneg" in operation.flags and row[0] is not POISON and row[0] >> kinds[0] - 1 else lane


def integer(run, instruction, name, to, width, row):
    if run.is_source and len(row) == 2 and not instruction.flags and Loose in map(type, row):
        run.approximate = True
        if (lane := integers.partly(name, width, *row)) is not None:
            return lane
    lane = integers.integer(name, instruction, to, width, run.known(width, row))
    return pointers.with_origin(name, lane, row)


def of_floats(run, instruction, operation, values):
    """An operation on floats, lane by lane."""
    kinds, results = (
        [lane_types(each.type)[0] for each in instruction.operands[: len(values)]],
        lane_types(instruction.type),
    )
    columns = (run.known(kind, each) * (len(results) // len(each)) for kind, each in zip(kinds, values, strict=True))
    return [arithmetic(run, instruction, operation, results[0], kinds, row) for row in zip(*columns, strict=True)]
