"""The instructions and intrinsics that compute a value from their operands."""

from soundness import extensions, floats, integers, pointers, scalars
from soundness.decoding import operation_of, outline
from soundness.lanes import POINTER, POISON, UNDEF, Unsupported, bits_of, lane_types, width_of

from llfp.ir.types import StructType

_REDUCTIONS = {"fadd": "fadd", "fmul": "fmul", "fminimum": "minimum", "fmaximum": "maximum"}
_REDUCTIONS |= {name: name for name in ("add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax")}


def evaluate(run, instruction, operation, values):
    name, (_, _, kinds, results) = operation.name, operation_of(instruction)
    for table in extensions.TABLES:
        if name in table and (result := table[name](run, instruction, operation, *values)) is not None:
            return result
    if name in pointers.INSTRUCTIONS and (name != "icmp" or kinds[0] is POINTER):
        result = pointers.INSTRUCTIONS[name](run, instruction, *values)
        if name == "alloca" and instruction.name in outline(run.function)[1]:
            run.memory.dead.add(result[0].object)
        return result
    if name in integers.OPERATIONS and isinstance(kinds[0], int):
        rows = zip(*(each * (len(results) // len(each)) for each in values), strict=True)
        return [scalars.integer(run, instruction, name, results[0], kinds[0], row) for row in rows]
    if name in floats.OPERATIONS:
        return scalars.of_floats(run, instruction, operation, values)
    if name.startswith("vector.reduce.") and (step := _REDUCTIONS.get(name.removeprefix("vector.reduce."))):
        total, *rest = run.known(results[0], [lane for each in values for lane in each])
        is_lone_float = not (rest or step in integers.OPERATIONS)
        if (operation.flags and not run.is_licensed and instruction not in run.gained) or is_lone_float:
            raise Unsupported("a reduction with flags or of one float")
        run.approximate = True  # no rule gives the NaN of each step
        for lane in rest:
            if step in integers.OPERATIONS:
                total = integers.integer(step, instruction, results[0], results[0], [total, lane])
            else:
                total = scalars.arithmetic(
                    run, instruction, operation._replace(name=step), results[0], results * 2, [total, lane]
                )
        return [total]
    if name == "select":
        conditions = run.known(1, values[0]) * (len(results) // len(values[0]))
        rows = zip(conditions, *values[1:], strict=True)
        return scalars.flagged(
            run, instruction.flags, results, [c if c is POISON else a if c else b for c, a, b in rows]
        )
    if name == "freeze":
        pairs = zip(results, values[0], strict=True)
        return [run.arbitrary(kind) if x is POISON or x is UNDEF else x for kind, x in pairs]
    if name == "bitcast":
        if kinds[0] is POINTER or all(each is UNDEF for each in values[0]):
            return values[0] if kinds[0] is POINTER else [UNDEF] * len(results)
        if len(results) != len(values[0]):
            run.layout  # noqa: B018 - refuses big-endian targets
        return run.canonical(results, _bitcast(kinds[0], run.known(kinds[0], values[0]), results))
    if name in ("extractelement", "insertelement"):
        values[-1] = run.known(kinds[-1], values[-1])
    return _rearranged(instruction, results, values)


def _bitcast(kind, lanes, results):
    width, size = width_of(kind), width_of(results[0])
    bits = sum(bits_of(kind, x) << n * width for n, x in enumerate(lanes) if x is not POISON)
    poison = sum(2**width - 1 << n * width for n, x in enumerate(lanes) if x is POISON)
    return [POISON if (poison >> n * size) % 2**size else (bits >> n * size) % 2**size for n in range(len(results))]


def _rearranged(instruction, results, values):
    name, first = instruction.opcode, values[0] if values else []
    if name in ("extractelement", "insertelement"):
        if (place := values[-1][0]) not in range(len(first)):
            return [POISON] * len(results)
        return [first[place]] if name == "extractelement" else [*first[:place], *values[1], *first[place + 1 :]]
    if name == "shufflevector":
        both = first + values[1]
        return [both[each] if each in range(len(both)) else POISON for each in values[2]]
    if name not in ("extractvalue", "insertvalue"):
        raise Unsupported(operation_of(instruction)[0].name)
    start, type_ = 0, instruction.operands[0].type
    for index in instruction.indices:
        parts = type_.fields if isinstance(type_, StructType) else [type_.element] * type_.count
        start, type_ = start + sum(len(lane_types(each)) for each in parts[:index]), parts[index]
    end = start + len(lane_types(type_))
    return first[start:end] if name == "extractvalue" else first[:start] + values[1] + first[end:]
