"""C's heap. In some worlds allocations fail, though the source's may always succeed, as if it were optimised away."""

from soundness.lanes import UNDEF, Inconclusive, Pointer, Undefined
from soundness.memory import NULL, Object
from soundness.promises import WRITE

PREAMBLE = """declare ptr @malloc(i64)
declare ptr @calloc(i64, i64)
declare ptr @realloc(ptr, i64)
declare void @free(ptr)
"""
OPERATIONS = {}


def _allocate(run, size, byte):
    memory, run.approximate = run.memory, True
    if not isinstance(size, int) or not 0 < size <= 2**12:
        raise Inconclusive
    if not (memory.allows("inaccessiblemem", WRITE) and all(each.effects["other"] == 3 for each in memory.frames[:-1])):
        raise Inconclusive  # LangRef does not say which kind of memory the new object is
    if run.world.seed % 5 == 0 and not (run.is_source and run.choose(2)):
        return NULL
    made = Object(f"allocation {len(memory.heap)}", size, 2**45 + len(memory.heap) * 2**24, 8, depth=-1)
    memory.heap.append(made)
    memory.cells[made] = dict.fromkeys(range(size), byte)
    return Pointer(made)


def _malloc(run, size):
    return [_allocate(run, size[0], UNDEF)]


def _calloc(run, count, size):
    are_known = isinstance(count[0], int) and isinstance(size[0], int)
    return [_allocate(run, are_known and count[0] * size[0], 0)]


def _free(run, lanes):
    (pointer,), memory, run.approximate = lanes, run.memory, True
    if not isinstance(pointer, Pointer) or pointer[:2] == NULL[:2]:
        if pointer[:2] != NULL[:2]:
            raise Inconclusive
    elif pointer.object not in memory.heap:
        memory.free(pointer)
    elif pointer.offset or pointer.object in memory.freed:
        raise Undefined
    elif any(each.has("nofree") for each in memory.frames):
        raise Inconclusive  # it may free what it has allocated
    else:
        memory.freed.add(pointer.object)
        del memory.cells[pointer.object]


def _realloc(run, lanes, size):
    (old,), cells = lanes, run.memory.cells
    if not isinstance(old, Pointer) or (old[:2] != NULL[:2] and old.object not in run.memory.heap):
        raise Inconclusive
    if (new := _allocate(run, size[0], UNDEF)) != NULL:
        cells[new.object] |= {place: byte for place, byte in cells.get(old.object, {}).items() if place < size[0]}
        _free(run, lanes)
    return [new]


FUNCTIONS = {"@malloc": _malloc, "@calloc": _calloc, "@realloc": _realloc, "@free": _free}


def allocation(writer):
    """An array on the heap, mostly filled, that some statements use before it is freed."""
    if writer.depth:
        return
    style = writer.random.random()
    name = writer.call("ptr", *(("@calloc", "i64 4", "i64 4") if style < 0.3 else ("@malloc", "i64 16")))
    if 0.3 < style < 0.6:
        writer.call("void", "@llvm.memset.p0.i64", f"ptr {name}", "i8 0", "i64 16", "i1 false")
    writer.lines.append(f"  store i32 {writer.pick('i32')}, ptr {name}, align 4")
    if writer.chance(0.2):
        writer.values["ptr"].remove(name)
        name = writer.call("ptr", "@realloc", f"ptr {name}", "i64 24")
    writer.statements(1)
    writer.load()
    if writer.chance(0.7):
        writer.call("void", "@free", f"ptr {name}")
        writer.values["ptr"].remove(name)


STATEMENTS = {allocation: 0.8}
