"""Atomic operations, run against another thread that writes each shared place between any two writes of the function.

It does so just before the first atomic access after a write. So a plain load finds a stale value, the first attempt
of a retry loop mostly fails, and the second succeeds. Such a loop is simply run.
"""

from weakref import WeakKeyDictionary

from soundness import pointers, scalars
from soundness.floats import Operation
from soundness.lanes import POINTER, POISON, Inconclusive, Pointer, Unsupported, lane_types, signed
from soundness.promises import WRITE

from llfp.ir.model import Instruction
from llfp.ir.types import VOID

PREAMBLE = ""
_GUARANTEES = {
    "unordered": "", "monotonic": "m", "acquire": "ma", "release": "mr", "acq_rel": "mar", "seq_cst": "mars",
}  # fmt: skip
INTEGER_UPDATES = {
    "add": lambda a, b, _: a + b,
    "sub": lambda a, b, _: a - b,
    "and": lambda a, b, _: a & b,
    "or": lambda a, b, _: a | b,
    "xor": lambda a, b, _: a ^ b,
    "nand": lambda a, b, _: ~(a & b),
    "max": lambda a, b, width: max(signed(a, width), signed(b, width)),
    "min": lambda a, b, width: min(signed(a, width), signed(b, width)),
    "umax": lambda a, b, _: max(a, b),
    "umin": lambda a, b, _: min(a, b),
    "uinc_wrap": lambda a, b, _: 0 if a >= b else a + 1,
    "udec_wrap": lambda a, b, _: b if a == 0 or a > b else a - 1,
    "usub_cond": lambda a, b, _: a - b if a >= b else a,
    "usub_sat": lambda a, b, _: max(a - b, 0),
}
FLOAT_UPDATES = {
    "fadd": "fadd", "fsub": "fsub", "fmax": "maxnum", "fmin": "minnum", "fmaximum": "maximum", "fminimum": "minimum",
}  # fmt: skip
_disturbed = WeakKeyDictionary()


def _show(run, instruction, what, lanes=(), data=()):
    """A guarantee that is not given is shown as poison, which a stronger target refines."""
    if "syncscope" in instruction.detail or "volatile" in instruction.flags:
        raise Unsupported("a scope, or a volatile atomic access")
    given = _GUARANTEES[instruction.detail.split()[0]]
    run.show(("atomic", what), [*lanes, *(1 if each in given else POISON for each in "mars")], data)


class _Place:
    def __init__(self, run, instruction, address, operand):
        self.run, self.instruction, self.address, self.operand = run, instruction, address, operand
        self.size = run.layout.shape(operand.type)[0]
        self.align, pointer = instruction.align or self.size, address[0]
        if POINTER in lane_types(operand.type) or instruction.metadata:
            raise Unsupported("an atomic pointer, or metadata on an atomic access")
        is_placed = isinstance(pointer, Pointer)
        self.is_shared = is_placed and pointer.object.depth is None and not pointer.object.is_constant

    def _meet_the_other_thread(self):
        run, pointer = self.run, self.address[0]
        writes = sum(each.what[0] == "atomic" for each in run.events)
        for offset in range(pointer.offset, pointer.offset + self.size):
            if (key := (pointer.object, offset, writes)) not in _disturbed.setdefault(run, set()):
                _disturbed[run].add(key)
                byte = run.world.answer((pointer.object.name, offset, writes), 8)
                run.memory.cells.setdefault(pointer.object, {})[offset] = byte if type(byte) is int else 0

    def read(self):
        if self.is_shared:
            self._meet_the_other_thread()
        return pointers.load(self.run, Instruction("load", self.operand.type, [], align=self.align), self.address)

    def write(self, lanes):
        pointers.store(self.run, Instruction("store", VOID, [self.operand], align=self.align), lanes, self.address)
        if self.is_shared:
            data = pointers.encoded(self.run, self.operand.type, lanes)
            _show(self.run, self.instruction, self.size, self.address, data)


def load(run, instruction, _, address):
    return _Place(run, instruction, address, instruction).read() if "atomic" in instruction.flags else None


def store(run, instruction, _, lanes, address):
    if "atomic" not in instruction.flags:
        return None
    _Place(run, instruction, address, instruction.operands[0]).write(lanes)
    return []


def fence(run, instruction, _):
    _show(run, instruction, "fence")
    return []


def atomicrmw(run, instruction, _, address, value):
    operand, name = instruction.operands[1], instruction.predicate
    place = _Place(run, instruction, address, operand)
    old = place.read()
    if name in FLOAT_UPDATES:
        step = Instruction("fadd", operand.type, [operand, operand])
        value = scalars.of_floats(run, step, Operation(FLOAT_UPDATES[name], frozenset()), [old, value])
    elif name != "xchg":
        width = operand.type.width
        a, b = run.known(width, old + value)
        value = [POISON if POISON in (a, b) else INTEGER_UPDATES[name](a, b, width) % 2**width]
    place.write(value)
    return old


def cmpxchg(run, instruction, _, address, expected, new):
    place = _Place(run, instruction, address, instruction.operands[1])
    old = place.read()
    if not all(isinstance(each, int) for each in old + expected):
        raise Inconclusive  # LangRef does not say what comparing poison does
    # A weak one fails for no reason only now and then.
    may_fail = "weak" in instruction.flags and "failed" not in _disturbed.setdefault(run, set())
    if old == expected and not (may_fail and run.choose(2)):
        place.write(new)
        return [*old, 1]
    if old == expected:
        _disturbed[run].add("failed")
    run.memory.check(address[0], place.size, place.align, WRITE)
    return [*old, 0]


OPERATIONS = {each.__name__: each for each in (load, store, fence, atomicrmw, cmpxchg)}


def _statement(writer):
    random, style = writer.random, writer.random.random()
    type_ = "i32" if writer.is_strict or writer.real == "double" or style > 0.85 else writer.some_type()
    address, value = writer.address(type_), writer.pick(type_)

    def ordering(*others):
        return random.choice(("monotonic", "seq_cst", *others))

    if style < 0.45:
        name = random.choice(["xchg", *(INTEGER_UPDATES if type_ == "i32" else FLOAT_UPDATES)])
        writer.add(type_, f"atomicrmw {name} ptr {address}, {type_} {value} {ordering('acq_rel')}, align 4")
    elif style < 0.6:
        writer.add(type_, f"load atomic {type_}, ptr {address} {ordering('acquire', 'unordered')}, align 4")
    elif style < 0.75:
        writer.lines.append(f"  store atomic {type_} {value}, ptr {address} {ordering('release')}, align 4")
    elif style <= 0.85:
        writer.lines.append(f"  fence {random.choice(('acquire', 'release', 'seq_cst'))}")
    else:
        operands = f"ptr {address}, i32 {writer.pick('i32')}, i32 {value}"
        pair = writer.add("pair", f"cmpxchg {operands} {ordering('acq_rel')} monotonic, align 4")
        writer.add("i32", f"extractvalue {{ i32, i1 }} {pair}, 0")


STATEMENTS = {_statement: 1}
