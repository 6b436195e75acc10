"""What both sides of a simulation start from: the arguments, and the variables of the module."""

from bisect import bisect_right

from llfp.errors import UnsupportedError
from llfp.ir.analysis.constants import structure
from llfp.ir.analysis.linkage import is_exact, may_be_replaced, qualifiers_of
from llfp.ir.attributes import byte_count, named_type, ranges
from llfp.ir.layout import layout_of
from llfp.ir.model import Aggregate, Attributes, Global, Module, Scalar, Value
from llfp.ir.types import POINTER, ArrayType, PointerType, StructType, Type
from llfp.kernel.identity import is_unchanged
from llfp.kernel.sides import Goal
from llfp.kernel.simulation.arithmetic import Arithmetic
from llfp.kernel.simulation.lanes import NULL, Address, Expression, Integer, Lanes, Root, any_value
from llfp.kernel.simulation.state import State
from llfp.semantics.state.values import lane_types
from llfp.solver.polynomials import ZERO, at_least, flag, is_zero, number, remainder, unknown
from llfp.terms.term import FALSE


def _may_call_changed(goal: Goal, name: str) -> bool:
    """An indirect call is taken for the same on both sides, so a function that it may reach must be."""
    ours, theirs = goal.source.module, goal.target.module
    if name not in theirs.functions or ours.defines(name) != theirs.defines(name):
        return True
    is_indirect = any(each.call and not each.callee_name for each in goal.target.instructions())
    return is_indirect and ours.defines(name) and not is_unchanged(ours.functions[name], theirs.functions[name])


def variable_root(goal: Goal, name: str) -> Root:
    """The target may align it more strictly, which is one of the ways to lay out the source's."""
    module, layout = goal.source.module, layout_of(goal.source.module)
    if name == NULL:
        root = Root(layout, POINTER, name)
        root.address = root.start = root.capacity = root.fixed_end = ZERO
        return root
    if function := module.functions.get(name):
        if function.linkage == "extern_weak" or "addrspace" in function.address or _may_call_changed(goal, name):
            raise UnsupportedError(f"the address of @{name}")
        root = Root(layout, POINTER, name)
        root.start = ZERO
        return root
    variable = module.globals.get(name)
    is_plain = variable and not (variable.thread_local or variable.linkage == "extern_weak")
    if not (variable and is_plain) or any(kind != "dbg" for kind, _ in variable.metadata):
        raise UnsupportedError(f"the address of @{name}")
    theirs = goal.target.module.globals.get(name, variable)
    if (theirs.type, structure(theirs.initializer)) != (variable.type, structure(variable.initializer)):
        raise UnsupportedError(f"a changed @{name}")  # two literals may share a name
    align = max(variable.align, theirs.align, 1)
    root, size = Root(layout, PointerType(variable.address_space), name, align), layout.alloc_size(variable.type)
    if size >= root.modulus // 2:
        raise UnsupportedError("a variable that takes half the address space")
    is_whole = variable.initializer is not None and not may_be_replaced(module, variable)
    root.start = ZERO
    root.fixed_end = root.capacity = number(size) if is_whole else unknown(size, root.modulus // 2, is_data=True)
    return root


def is_constant(module: Module, name: str) -> bool:
    return name in module.globals and module.globals[name].constant


def constant_at(module: Module, name: str, offset: int, type_: Type) -> Value | None:
    """The number or the variable that a constant has at that offset, if it has one of that type."""
    variable, layout = module.globals.get(name), layout_of(module)
    if not (variable and variable.constant and is_exact(module, qualifiers_of(variable))):
        return None
    value = None if variable.externally_initialized else variable.initializer
    while isinstance(value, Aggregate) and offset >= 0:
        if isinstance(value.type, StructType):
            starts = [layout.field_offset(value.type, each) for each in range(len(value.elements))]
        elif isinstance(value.type, ArrayType):
            starts = [each * layout.alloc_size(value.type.element) for each in range(len(value.elements))]
        else:
            return None
        place = bisect_right(starts, offset) - 1
        value, offset = (value.elements[place], offset - starts[place]) if place >= 0 else (None, 0)
    is_plain = isinstance(value, Scalar) or (isinstance(value, Global) and value.name in module.globals)
    return value if value and is_plain and value.type == type_ and not offset else None


def arguments(goal: Goal, state: State, may_escape: bool) -> list[Lanes]:
    """What the source's attributes promise of them becomes known."""
    found = []
    for place, parameter in enumerate(goal.source.parameters):
        marks, layout, types = parameter.attributes, state.setting.layout, lane_types(parameter.type)
        found.append([any_value(layout, e, FALSE if "noundef" in marks else flag(), is_data=False) for e in types])
        for value in (each for each in found[-1] if isinstance(each, Expression)):
            value.is_number = ~value.poison if "nan" in marks.get("nofpclass", "").split() else FALSE
        for count in (each for each in found[-1] if isinstance(each, Integer) and "noundef" in marks):
            half = 1 << count.width - 1
            for low, high in ([(end + half) % (2 * half) - half for end in each] for each in ranges(marks, "range")):
                above, below = at_least(count.value, low), ~at_least(count.value, high)
                state.facts.assume(above & below if low < high else above | below)
        for pointer in (each for each in found[-1] if isinstance(each, Address)):
            root = pointer.root
            root.parameter, root.is_restricted, root.may_escape = place, "noalias" in marks, may_escape
            if "byval" in marks:  # the function's own copy
                if not 0 < (size := layout.alloc_size(named_type(marks, "byval", goal.source))) < root.modulus // 4:
                    raise UnsupportedError("`byval` of such a size")
                root.start, root.is_local, root.is_restricted, pointer.poison = ZERO, True, True, FALSE
                root.capacity = root.fixed_end = number(size)
            _hold_to_attributes(state, pointer, marks)
    return found


def _hold_to_attributes(state: State, pointer: Address, marks: Attributes) -> None:
    root, facts = pointer.root, state.facts
    facts.assume(root.lies_in_memory())
    facts.assume(pointer.poison | is_zero(remainder(root.address, byte_count(marks, "align") or 1)))
    if "nonnull" in marks:
        facts.assume(Arithmetic(facts).is_not_null(pointer))
    if size := byte_count(marks, "dereferenceable"):
        facts.assume(~pointer.poison & root.in_bounds(ZERO) & root.in_bounds(number(size)))
        facts.assume(at_least(root.end(state.epoch), size))
