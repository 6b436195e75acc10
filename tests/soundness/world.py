"""Everything outside a function on one trial: arguments, memory, the environment and the habits of unknown callees.

Most of it is settled only when a run first asks, and is the same for every later run of either side.
"""

from random import Random

from soundness import inputs
from soundness.lanes import POINTER, POISON, UNDEF, Pointer, lane_types, width_of
from soundness.layout import layout_for
from soundness.memory import NULL, Object, Unread, to_bytes

_PRIVATE = ("private", "internal")


class World:
    """A `plain` world has small numbers and distinct objects, so that most functions are defined in it."""

    def __init__(self, seed, source, constants=(), plain=False, mode="tonearest", denormals="ieee", vscale=None):
        self.seed, self.random, self.source, self.plain = seed, Random(seed), source, plain
        self.mode, self.denormals = mode, denormals  # the latter is what a `dynamic` denormal mode turns out to be
        self.vscale, self.type_numbers, self._decisions = vscale, {}, {}
        self.known, self.habits, self.answers = list(constants), {}, {}
        self.objects, self._variables, self._addresses = [], {}, {}
        self.errno = Object("errno", 4, 2**20)
        self.volatile_stores_stop = not plain and self.random.random() < 0.15
        self._has_small_numbers = plain or self.random.random() < 0.3
        self._arguments = None

    @property
    def arguments(self):
        if self._arguments is None:
            self._arguments = [[self._argument(k) for k in lane_types(each.type)] for each in self.source.parameters]
        return self._arguments

    @arguments.setter
    def arguments(self, values):
        self._arguments = values

    def _argument(self, kind):
        return UNDEF if not self.plain and self.random.random() < 0.03 else self.lane(kind)

    def lane(self, kind):
        """A value from outside, which may be poison but is not undef."""
        random = self.random
        if not self.plain and random.random() < 0.025:
            return POISON
        if kind is POINTER:
            return self._pointer()
        if self._has_small_numbers and (self.plain or random.random() < 0.8):
            return inputs.small(random, kind)
        bits = inputs.scalar(random, kind, self.known)
        self.known += [(kind, bits)] * 2
        return bits

    def _pointer(self):
        random, style = self.random, 1 if self.plain else self.random.random()
        if style < 0.06:
            return NULL
        if style < 0.12:
            return Pointer(self.errno)
        if style < 0.55 and (others := self.objects * 2 + self.shared_variables()):
            return Pointer(random.choice(others), random.choice((0, 0, 0, 4, 4, 8)))
        size, start, offset = 64, 0, 0
        if not self.plain:
            size, start, offset = (
                random.choice(each) for each in ((64, 64, 64, 16, 8, 4), (0, 0, 0, 8, 4, 1), (0, 0, 16))
            )
        self.objects.append(
            Object(f"object {len(self.objects)}", size + offset, 2**32 + len(self.objects) * 2**16 + start)
        )
        return Pointer(self.objects[-1], offset)

    def shared_variables(self):
        """The source's variables that code outside its module can name."""
        module = self.source.module
        return [self.variable(module, name)[0] for name, each in module.globals.items() if each.linkage not in _PRIVATE]

    def variable(self, module, name):
        """The object, and the initializer if that is what it holds."""
        each = module.globals[name]
        is_private = each.linkage in _PRIVATE
        is_fixed = is_private or (each.constant and not each.linkage.startswith("weak"))
        key = (name, each.type, each.initializer) if is_private else name
        if key not in self._variables:
            layout = layout_for(module.triple, module.data_layout)
            size, address = layout.size(each.type), self.address_of(name)
            if each.initializer is None:  # A declaration gives only the least size and alignment.
                size += self.random.choice((0, 16))
                address += (each.align or layout.shape(each.type)[1]) * self.random.randrange(4)
            made = self._variables[key] = Object(f"@{name}", size, address)
            made.is_constant, made.is_private = each.constant, is_private
        return self._variables[key], each.initializer if is_fixed else None

    def address_of(self, name):
        return self._addresses.setdefault(name, 2**24 + len(self._addresses) * 2**16)

    def function(self, name):
        if name not in self._variables:
            self._variables[name] = Object(f"@{name}", 0, self.address_of(name))
        return self._variables[name]

    def exception(self, thrower):
        name = f"what @{thrower} throws"
        return self._variables.setdefault(name, Object(name, 16, self.address_of(name)))

    def decides(self, question, share):
        """Yes or no, the same whenever it is asked the same."""
        return self._decisions.setdefault(question, self.random.random() < share)

    def settled(self, data, kind=8):
        """The bytes of one lane, with those from outside filled in."""
        if Unread not in map(type, data):
            return data
        fresh = None
        for place, byte in enumerate(data):
            if type(byte) is Unread and byte.offset not in byte.object.initial:
                fresh = fresh or to_bytes(kind, self.lane(kind)) * (8 * len(data) // width_of(kind))
                is_poison = not self.plain and self.random.random() < 0.004
                byte.object.initial[byte.offset] = POISON if is_poison else fresh[place]
        return [each.object.initial[each.offset] if type(each) is Unread else each for each in data]

    def answer(self, question, kind):
        """A value that an unknown callee makes, which is the same whenever it is asked the same."""
        if (question, kind) not in self.answers:
            self.answers[question, kind] = self.lane(kind)
        return self.answers[question, kind]

    def __str__(self):
        def shown(lane):
            if isinstance(lane, Pointer):
                return f"{lane.object} ({lane.object.size} bytes at {lane.object.address:#x}) + {lane.offset}"
            return hex(lane) if isinstance(lane, int) else "undef" if lane is UNDEF else lane

        arguments = ", ".join(" ".join(map(shown, each)) for each in self.arguments)
        habits = "".join(f"; @{name} {each}" for name, each in self.habits.items())
        return f"arguments ({arguments}), rounding {self.mode}{f', vscale {self.vscale}' * bool(self.vscale)}{habits}"
