"""Matrices, which are vectors that hold one column after another."""

from collections.abc import Iterator

from llfp.errors import UnsupportedError
from llfp.ir.model import Instruction, Keyword, Value
from llfp.ir.types import VOID, FloatType, Type, VectorType, scalar_of
from llfp.semantics.float import arithmetic
from llfp.semantics.instructions import accesses, integers
from llfp.semantics.instructions.accesses import alignment_at, the_pointer
from llfp.semantics.instructions.masked import marked_alignment
from llfp.semantics.instructions.scalable_memory import stepped
from llfp.semantics.operation import Definitions, Operation
from llfp.semantics.state.values import Float, Lanes
from llfp.terms import floats
from llfp.terms.bits import mul, resize, top_bit, ult
from llfp.terms.term import constant

DEFINITIONS = Definitions()
_MOST_PRODUCTS = 1 << 16


@DEFINITIONS.whole("matrix.transpose")
def transpose(op: Operation, matrix: Lanes, rows: Lanes, _: Lanes) -> Lanes:
    height = op.immediate(rows[0])
    return [lane for row in range(height) for lane in matrix[row::height]]


@DEFINITIONS.whole("matrix.multiply")
def multiply(op: Operation, a: Lanes, b: Lanes, *dimensions: Lanes) -> Lanes:
    """Each element sums its rounded products in ascending order. The call's flags hold for every step."""
    machine, (rows, inner, columns) = op.machine, (op.immediate(each[0]) for each in dimensions)
    if rows * inner * columns > _MOST_PRODUCTS:
        raise UnsupportedError(f"a product of matrices with more than {_MOST_PRODUCTS} terms")
    is_float, op.written, result = isinstance(scalar_of(op.type), FloatType), (), Lanes()

    def step(name: str, x: Lanes, y: Lanes) -> Lanes:
        op.name = "f" * is_float + name
        return (arithmetic.DEFINITIONS if is_float else integers.DEFINITIONS)[op.name](op, x, y)

    for column in range(columns):
        # A lone product is a sum too, whose flags the reduction that replaces it may have.
        is_lone = is_float and inner == 1 and {"reassoc", "nsz"} <= op.flags
        total = machine.filled(op.type)[:rows] if is_lone else []
        for k in range(inner):
            # Each product is another use of its operands, which matters where they are undef.
            factors = [machine.choices.choose_again([b[column * inner + k]])[0] for _ in range(rows)]
            product = step("mul", machine.choices.choose_again(a[k * rows : (k + 1) * rows]), factors)
            total = step("add", total, product) if total else product
        result += total
    return [_maybe_from_zero(op, each) if isinstance(each, Float) else each for each in result]


def _maybe_from_zero(op: Operation, total: Float) -> Float:
    """LLVM starts a sum from +0 under `reassoc` and in tiled loops, and otherwise not. Only a sum of -0 shows which."""
    machine, is_negative = op.machine, floats.is_negative(total.number)
    if "nsz" in op.flags:
        return total
    if "reassoc" in op.flags:
        from_zero = machine.choices.make("sum from zero", total.number)
        return total.with_number(floats.flip_zero(from_zero & is_negative, total.number))
    reason = "only if the sums of a matrix product do not start from 0"
    machine.doubt(machine.path & is_negative & floats.is_zero(total.number), reason)
    return total


def _columns(op: Operation, type_: Type, pointer: Lanes, *layout: Lanes) -> Iterator[tuple[Operation, Lanes]]:
    """Each column as a `load` or `store`, with its address. Without `align`, the start is aligned as an element."""
    machine, stores, element = op.machine, op.type == VOID, scalar_of(type_)
    [stride], (is_volatile, rows, columns) = layout[0], (op.immediate(each[0]) for each in layout[1:])
    size, steps = machine.world.layout.alloc_size(element), machine.bits_of(stride)
    align = marked_alignment(op, stores) or machine.world.layout.alignment(element)
    is_short = top_bit(steps) | ult(resize(steps, steps.sort + 32), constant(steps.sort + 32, rows))
    integers.unsettled_if(op, ~stride.poison & is_short, "has a stride that is less than its rows")
    if is_volatile and not machine.world.program_start:
        machine.cannot_refute("into how many accesses a volatile matrix is split is not specified")
    column_type, flags = VectorType(rows, element), frozenset({"volatile"} if is_volatile else ())
    opcode, written = "store" if stores else "load", list[Value]([Keyword(column_type, "poison")] * stores)
    for column in range(columns):
        start = stepped(the_pointer(pointer), mul(resize(steps, 64), constant(64, column)), size).poisoned(
            stride.poison
        )
        access = Instruction(opcode, VOID if stores else column_type, [*written, op.written[stores]], flags=flags)
        access.align = alignment_at(align, column * size * (steps.value or 1))
        yield Operation(machine, op.function, access, opcode), [start]


@DEFINITIONS.whole("matrix.column.major.load")
def load_columns(op: Operation, *operands: Lanes) -> Lanes:
    return [lane for each in _columns(op, op.type, *operands) for lane in accesses.DEFINITIONS["load"](*each)]


@DEFINITIONS.whole("matrix.column.major.store")
def store_columns(op: Operation, matrix: Lanes, *operands: Lanes) -> Lanes:
    rows = op.immediate(operands[-2][0])
    for column, (access, start) in enumerate(_columns(op, op.written[0].type, *operands)):
        accesses.DEFINITIONS["store"](access, matrix[column * rows : (column + 1) * rows], start)
    return []
