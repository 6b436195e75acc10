"""What a call runs: a definition, an intrinsic, a function of the library, or an unknown one."""

from soundness import activations, callees, floats, instructions, libraries, promises, scalars
from soundness.decoding import own_abi, passing
from soundness.lanes import POISON, Inconclusive, Pointer, Undefined, Unsupported, is_nan, lane_types
from soundness.processor import DIVIDE_BY_ZERO, INEXACT, INVALID, OVERFLOW, UNDERFLOW

_EDOM, _ERANGE = 33, 34


def call(run, instruction, operation, values):
    call, name = instruction.call, instruction.callee_name
    if call.bundles:
        raise Unsupported("an operand bundle")
    if not name:
        if not isinstance(address := run.value(call.callee)[0], Pointer) or not address.address:
            raise Undefined
        name = address.object.name.removeprefix("@") if address.object.size == 0 else hex(address.address)
    is_intrinsic = name.startswith("llvm.")
    declared = None if is_intrinsic else run.module.functions.get(name)
    convention = promises.convention_of(call.convention)
    if declared and convention != promises.convention_of(declared.qualifiers):
        raise Undefined
    if declared and (declared.is_definition or not declared.variadic):
        types = [declared.return_type, *(each.type for each in declared.parameters)]
        if types != [each.type for each in (instruction, *instruction.operands)]:
            raise Inconclusive
    attributes = call.attributes | (declared.attributes if declared else {})
    is_builtin = is_intrinsic or not ("nobuiltin" in attributes or '"no-builtins"' in run.function.attributes)
    is_defined = declared and declared.is_definition

    def body(values):
        if is_defined:
            if declared.linkage in ("weak", "linkonce") or passing(call, None) != own_abi(declared):
                raise Inconclusive
            return run.body(declared, values)
        if is_builtin and operation.name in callees.KNOWN:
            return callees.KNOWN[operation.name](run, *values) or []
        if is_builtin and operation.name != "call":
            sets_errno = not is_intrinsic and operation.name != libraries.BY_LANES
            return (_library if sets_errno else instructions.evaluate)(run, instruction, operation, values)
        if is_builtin and callees.is_in_c_library(name):
            raise Unsupported(f"@{name}")
        return callees.call_unknown(run, name, instruction, values, (convention, passing(call, declared)))

    if is_intrinsic and not (call.attributes or call.return_attributes or any(call.argument_attributes)):
        return body(values)
    if operation.name != "call":
        return activations.activate(run, declared, instruction, values, body)
    # The value flags of an unknown or defined callee look at its arguments and its result, and spoil the result.
    pairs = zip(instruction.operands, values, strict=True)
    flagged = [scalars.flagged(run, instruction.flags, lane_types(each.type), lanes) for each, lanes in pairs]
    lanes = [list(zip(*each, strict=True)) for each in zip(values, flagged, strict=True)]
    result = activations.activate(
        run, declared, instruction, [[x if y is POISON else y for x, y in e] for e in lanes], body
    )
    if any(y is POISON and x is not POISON for each in lanes for x, y in each):
        return [POISON] * len(result)
    return scalars.flagged(run, instruction.flags, lane_types(instruction.type), result)


def _library(run, instruction, operation, values):
    run.raised, run.approximate = 0, True
    if run.is_strict:
        raise Inconclusive
    result = instructions.evaluate(run, instruction, operation, values)
    f, raised = lane_types(instruction.type)[0], run.raised
    if operation.name in ("fabs", "copysign", *floats.ROUNDINGS):
        return result
    has_nan = any(isinstance(x, int) and is_nan(f, x) for (x,) in values)
    if result == [POISON] or raised & UNDERFLOW or (raised & ~INEXACT and (has_nan or operation.flags or run.flags)):
        callees.set_errno(run, None)
    elif raised & (INVALID | OVERFLOW | DIVIDE_BY_ZERO):
        callees.set_errno(run, _EDOM if raised & INVALID else _ERANGE)
    return result
