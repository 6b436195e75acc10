"""Scalable vectors. A module is read again from its text at one `vscale`, so that every vector has a fixed length."""

import re
from functools import lru_cache

from soundness.lanes import POISON, Undefined, Unsupported, lane_types

import llfp

PREAMBLE = ""
_DRAWN = (1, 2, 4, 4, 4)
"""llfp runs two parts of a vector for all, so it takes a longer one to show most of its faults."""
_KEEP_THEIR_TYPES = r"@llvm\.(vector\.(insert|extract)\.|experimental\.get\.vector\.length|aarch64|riscv)"
_ACCESS_WITHOUT_ALIGN = r"(?m)^.*\b(load|store|alloca) (volatile )?<vscale(?!.*\balign\b)"


def _allows(function, vscale):
    least, _, most = function.attributes.get("vscale_range", "1, 0").partition(",")
    return int(least) <= vscale <= (int(most or least) or vscale)


def draw_vscale(random, source):
    """None if the source has no scalable vectors."""
    if "vscale" not in source.module.text:
        return None
    if not (allowed := [each for each in _DRAWN if _allows(source, each)]):
        raise Unsupported("such long vectors")
    return random.choice(allowed)


@lru_cache(maxsize=8)
def _module_at(module, vscale):
    if re.search(_KEEP_THEIR_TYPES, module.text) or re.search(_ACCESS_WITHOUT_ALIGN, module.text):
        raise Unsupported("what a scalable type means, and its instance does not")
    text = re.sub(r"<vscale x (\d+) x", lambda found: f"<{int(found[1]) * vscale} x", module.text)
    return llfp.parse(re.sub(r"\bnxv(\d+)", lambda found: f"v{int(found[1]) * vscale}", text))


def at_vscale(function, vscale):
    return function if vscale is None else _module_at(function.module, vscale).functions[function.name]


def hold_to_range(run, function):
    if not _allows(function, run.world.vscale or 1):
        raise Undefined if function is run.function else Unsupported("a callee with another `vscale_range`")


def vscale(run, instruction, operation):
    if run.world.vscale is None:
        raise Unsupported("`vscale` in the target alone")
    return [POISON if run.world.vscale >> instruction.type.width else run.world.vscale]


def stepvector(run, instruction, operation):
    return [place % 2**width for place, width in enumerate(lane_types(instruction.type))]


OPERATIONS = {"vscale": vscale, "stepvector": stepvector}


class _Vectors:
    """Writes a run of instructions on vectors of one element for each unit of `vscale`."""

    def __init__(self, writer):
        self.writer, self.random = writer, writer.random
        self.element = "i32" if writer.is_strict or writer.real == "double" else writer.some_type()
        self.suffix, self.made = "i32" if self.element == "i32" else "f32", []

    def add(self, text, element=None):
        type_ = f"<vscale x 1 x {element or self.element}>"
        return f"{type_} {self.writer.add(type_, text.replace('TYPE', type_))}"

    def call(self, name, *arguments, element=None):
        type_ = f"<vscale x 1 x {element or self.element}>"
        return f"{type_} {self.writer.call(type_, f'@llvm.{name}', *arguments)}"

    def splat(self, element):
        first = self.add(f"insertelement TYPE poison, {element} {self.writer.pick(element)}, i32 0", element)
        return self.add(f"shufflevector {first}, TYPE poison, <vscale x 1 x i32> zeroinitializer", element)

    def mask(self):
        style, bound = self.random.random(), f"i32 {self.writer.pick('i32', 0.5)}"
        if style < 0.4:
            return self.call("get.active.lane.mask.nxv1i1.i32", "i32 0", bound, element="i1")
        numbers = self.call("stepvector.nxv1i32", element="i32")
        if style < 0.7:
            numbers = self.add(f"load TYPE, ptr {self.writer.pick('ptr')}, align 4", "i32")
        predicate = self.random.choice(("eq", "ne", "ugt"))
        return self.add(f"icmp {predicate} {numbers}, {self.splat('i32').split()[-1]}", "i1")

    def first(self):
        style, place = self.random.random(), self.writer.pick("ptr")
        if style < 0.5:
            return self.add(f"load TYPE, ptr {place}, align 4")
        if style < 0.8:
            zero = f"<vscale x 1 x {self.element}> zeroinitializer"
            return self.call(f"masked.load.nxv1{self.suffix}.p0", f"ptr align 4 {place}", self.mask(), zero)
        return self.splat(self.element)

    def step(self, vector):
        random, writer, other = self.random, self.writer, self.random.choice(self.made)
        match random.randrange(6):
            case 0:
                return self.call(f"vector.reverse.nxv1{self.suffix}", vector)
            case 1:
                return self.add(f"select {self.mask()}, {vector}, {self.first()}")
            case 2:
                return self.add(f"freeze {vector}")
            case 3:
                index = random.choice((0, 0, 1, 2))
                return self.add(f"insertelement {vector}, {self.element} {writer.pick(self.element)}, i32 {index}")
        name = random.choice(("add", "sub", "xor") if self.element == "i32" else ("fadd", "fmul"))
        return self.add(f"{name} {vector}, {(other if writer.chance(0.5) else self.splat(self.element)).split()[-1]}")

    def last(self, vector):
        writer, style, place = self.writer, self.random.random(), self.writer.pick("ptr")
        if style < 0.35:
            writer.lines.append(f"  store {vector}, ptr {place}, align 4")
        elif style < 0.7:
            writer.call("void", f"@llvm.masked.store.nxv1{self.suffix}.p0", vector, f"ptr align 4 {place}", self.mask())
        elif style < 0.85 and self.element == "i32":
            writer.call("i32", f"@llvm.vector.reduce.{self.random.choice(('add', 'umax'))}.nxv1i32", vector)
        else:
            writer.add(self.element, f"extractelement {vector}, i32 {self.random.choice((0, 0, 1, 3))}")


def statement(writer):
    """A vector is loaded or made, worked on, and stored or reduced."""
    vectors, random = _Vectors(writer), writer.random
    vectors.made.append(vectors.first())
    for _ in range(random.randint(1, 2)):
        vectors.made.append(vectors.step(vectors.made[-1]))
    vectors.last(vectors.made[-1])
    if not writer.caller:
        writer.extras.setdefault("range", random.choice(("", "", "vscale_range(1,4)", "vscale_range(4,1024)")))


STATEMENTS = {}
"""Only some routines have `statement`, since the cost models of most processors abort on it."""
