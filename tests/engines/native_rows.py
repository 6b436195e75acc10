"""The native engine's code on chosen rows, so that it can be compared with the exact engine operation by operation."""

import ctypes
import sys

from llfp.engines.host import lower_for_host
from llfp.engines.native import compiled
from llfp.engines.vector_ir import LANES, MAX_WIDTH, Emitter, container, integers
from llfp.terms import floats
from llfp.terms.term import walk


def evaluate(roots, rows):
    """Each term's value in each row of values for the variables. A variable that a row lacks is 0."""
    lowered = lower_for_host(*(floats.to_bits(root) if root.classes else root for root in roots))
    terms, block = walk(lowered), Emitter()
    inputs = [each for each in terms if each.op == "var"]
    cell, vector = MAX_WIDTH // 8, integers(MAX_WIDTH)

    def address(base, place):
        return block.emit(f"getelementptr i8, ptr {base}, i64 {place * cell * LANES}")

    for place, each in enumerate(inputs):
        loaded = block.emit(f"load {vector}, ptr {address('%in', place)}, align 1")
        block.names[each] = block.cast(loaded, MAX_WIDTH, container(each.sort))
    block.compute(terms)
    for place, each in enumerate(lowered):
        value, pointer = block.cast(block.names[each], container(each.sort), MAX_WIDTH), address("%out", place)
        block.lines.append(f"  store {vector} {value}, ptr {pointer}, align 1")
    text = "\n".join(["define i64 @run(ptr %in, ptr %out) nounwind {", *block.lines, "  ret i64 0", "}"])
    columns = [[] for _ in roots]
    output = ctypes.create_string_buffer(len(roots) * LANES * cell)
    with compiled(block, text, ctypes.c_char_p, ctypes.c_char_p) as run:
        for start in range(0, len(rows), LANES):
            lanes = [rows[min(start + lane, len(rows) - 1)] for lane in range(LANES)]
            run(b"".join(row.get(each, 0).to_bytes(cell, sys.byteorder) for each in inputs for row in lanes), output)
            raw = output.raw
            for place in range(len(roots) * LANES):
                columns[place // LANES].append(int.from_bytes(raw[place * cell : (place + 1) * cell], sys.byteorder))
    return [column[: len(rows)] for column in columns]
