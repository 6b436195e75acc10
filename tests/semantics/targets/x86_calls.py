"""Calls of x86 intrinsics with random immediates, and operands for them."""

import re
from typing import NamedTuple

from llfp.ieee.formats import FORMATS
from llfp.semantics.targets import x86

SIGNATURES = x86.DEFINITIONS.signatures()

SLOT = 64
NEVER_ROUNDS = r"cvtt|m(in|ax)|cmp|comi|get|range|reduce|rndscale|fixup|s2[ps]d|cvt[ps]h2[ps][sd]"


def shape(type_):
    """The number of lanes, their type and their width."""
    count, element = type_[1:-1].split(" x ") if type_[0] == "<" else (1, type_)
    element = "i64" if element == "ptr" else element
    return int(count), element, FORMATS[element].width if element in FORMATS else int(element[1:])


class Call(NamedTuple):
    name: str
    result: str
    operands: list[str]
    """A type, or an immediate with its type."""
    flushes: bool = False

    @property
    def types(self):
        return [each for each in self.operands if not re.fullmatch(r"i\d+ \d+", each)]

    @property
    def text(self):
        numbers = iter(range(len(self.operands)))
        given = (f"{each} %a{next(numbers)}" if each in self.types else each for each in self.operands)
        return f"{'%r = ' * (self.result != 'void')}call {self.result} @{self.name}({', '.join(given)})\n"

    def on_values(self):
        parameters = ", ".join(f"{each} %a{n}" for n, each in enumerate(self.types))
        mode = '"denormal-fp-math"="preserve-sign"' * self.flushes
        returned = f"{self.result} %r".replace("void %r", "void")
        return f"define {self.result} @f({parameters}) {mode} {{\n{self.text}ret {returned}\n}}\n"

    def on_memory(self, number):
        loads = "".join(
            f"%p{n} = getelementptr i8, ptr %in, i32 {SLOT * n}\n%a{n} = load {each}, ptr %p{n}, align 1\n"
            for n, each in enumerate(self.types)
        )
        store = f"store {self.result} %r, ptr %out, align 1" * (self.result != "void")
        return f"define void @f{number}(ptr %in, ptr %out) {{\n{loads}{self.text}{store}\nret void\n}}\n"


def some_call(random, name, flushes):
    result, *types = SIGNATURES[name]
    has_control = "avx512" in name and types[-1] == "#i32" and not re.search(r"fpclass|pternlog", name)

    def operand(place, type_):
        if type_[0] != "#":
            return type_
        if has_control and place == len(types) - 1:
            return f"i32 {random.choice((4, 4, 8) if re.search(NEVER_ROUNDS, name) else (4, 8, 9, 10, 11))}"
        limit = 32 if re.search("cmp|comi", name) else 16 if re.search(r"\.round\.|range|getmant", name) else 256
        return f"{type_[1:]} {random.randrange(limit)}"

    return Call(name, result, [operand(*each) for each in enumerate(types)], flushes)


def some_lane(random, element, width):
    if element not in FORMATS:
        edge = (1 << random.randrange(width)) + random.randint(-1, 1)
        return random.choice((0, -1, random.randrange(70), edge, -edge, *[random.getrandbits(width)] * 3)) % (
            1 << width
        )
    f = FORMATS[element]
    fraction = random.getrandbits(f.fraction_bits) >> (cut := random.choice((0, 0, f.fraction_bits - 3))) << cut
    power = random.choice((-25, -15, -14, -3, -2, -1, 0, 0, 1, 2, 7, 15, 16, 23, 31, 32, 63, 64, 127, -127, -149))
    exponent = random.choice((0, 1, 2 * f.max_exponent, *[min(max(power + f.max_exponent, 0), 2 * f.max_exponent)] * 9))
    special = (0, 0, 1, f.one, f.infinity, f.infinity, f.nan | fraction, f.infinity | fraction >> 1 | 1)
    below = max((exponent << f.fraction_bits) - random.randrange(2), 0)
    magnitude = random.choice((*special, below, below, *[exponent << f.fraction_bits | fraction] * 10))
    return magnitude | random.getrandbits(1) << width - 1


def some_operands(random, call):
    """Half the rows repeat one lane, so that no other lane hides its flags."""
    is_uniform, operands = random.random() < 0.5, []
    for count, element, width in map(shape, call.types):
        lanes = [some_lane(random, element, width) for _ in range(1 if is_uniform else count)]
        if "psr" in call.name or "psl" in call.name:
            lanes = lanes if not operands or random.random() < 0.3 else [random.randrange(66), *[0] * (len(lanes) - 1)]
        operands.append((lanes * count)[:count])
    if len(operands) > 1 and call.types[0] == call.types[1] and random.random() < 0.15:
        operands[1] = [each ^ random.getrandbits(1) << shape(call.types[0])[2] - 1 for each in operands[0]]
    return operands
