"""Whether runs of two functions show a difference that the semantics forbids."""

import re
import struct
from contextlib import suppress
from fractions import Fraction
from itertools import count
from random import Random

from soundness import floats, inputs, lengths, promises
from soundness.decoding import operation_of, own_abi
from soundness.execution import Run
from soundness.lanes import (
    POINTER,
    POISON,
    UNDEF,
    Inconclusive,
    Loose,
    Pointer,
    Unsupported,
    is_infinite,
    is_nan,
    lane_types,
)  # fmt: skip
from soundness.memory import Fragment, Unread
from soundness.processor import ALL_FLAGS, MODES, Format
from soundness.world import World

from llfp.ir.model import REWRITE_FLAGS, Global

_MAX_RUNS = 128  # of one side in one world
_DENORMAL_MODES = ("ieee", "preserve-sign", "positive-zero")


def reached(function):
    """The function, and every other that it can name."""
    found = [function]
    for each in found:
        personalities = map(function.module.functions.get, re.findall(r"personality ptr @([\w.]+)", each.trailer))
        found += (other for other in personalities if other and other not in found)
        for instruction in each.instructions():
            for value in (*instruction.operands, instruction.call and instruction.call.callee):
                other = function.module.functions.get(value.name) if isinstance(value, Global) else None
                if other and other not in found:
                    found.append(other)
    return found


def _denormal_modes(function):
    return {name: value for name, value in function.attributes.items() if "denormal" in name}


def _accuracy(function, instruction):
    text = promises.node(function.module, instruction.metadata.get("fpmath", "float 0"))
    word = re.search(r"float ([^}\s]+)", text)[1]
    return struct.unpack(">d", int(word, 16).to_bytes(8))[0] if word.startswith("0x") else float(word)


class Side:
    """What can be said of a function without running it."""

    def __init__(self, function):
        self.function, self.unknown = function, set()
        functions = [each for each in reached(function) if not each.name.startswith("llvm.")]
        self.instructions = [(each, instruction) for each in functions for instruction in each.instructions()]
        for holder in (*functions, *(each.call for _, each in self.instructions if each.call)):
            self.unknown |= holder.attributes.keys() - promises.ON_FUNCTIONS
            self.unknown |= holder.return_attributes.keys() - (promises.ON_VALUES - {"noalias"})
            lists = getattr(holder, "argument_attributes", None) or [
                p.attributes for p in getattr(holder, "parameters", ())
            ]
            self.unknown |= {name for each in lists for name in each} - promises.ON_VALUES
        self.unknown |= {
            f"!{kind}" for _, each in self.instructions for kind in each.metadata.keys() - promises.METADATA
        }
        if any(each.is_definition and _denormal_modes(each) != _denormal_modes(function) for each in functions):
            raise Unsupported("a callee with another denormal mode")
        if "null_pointer_is_valid" in self.unknown:
            raise Unsupported("null_pointer_is_valid")
        self.abi = promises.convention_of(function.qualifiers), own_abi(function)
        self.type = [function.return_type, *(each.type for each in function.parameters)]
        self.operations = [operation_of(each)[0] for _, each in self.instructions]
        self.uses_library = any(each.name in floats.LIBRARY for each in self.operations)


class Oracle:
    """Holds targets against one source. Raises `Unsupported`, here or in any method, for what it cannot run."""

    def __init__(self, source, seed=0):
        self.written, self._random = source, Random(seed)
        self._vscale = lengths.draw_vscale(self._random, source)
        self.source = source = lengths.at_vscale(source, self._vscale)
        self._side = Side(source)
        # What the oracle does not know can only make the target worse, but it might excuse the source.
        for name in sorted(self._side.unknown):
            raise Unsupported(name)
        self.is_strict, triple = "strictfp" in source.attributes, source.module.triple
        if triple.startswith(("wasm", "sparc", "mips")) or (self.is_strict and triple[:6] not in ("", "x86_64")):
            raise Unsupported("another target's NaNs or flags")
        is_dynamic = any("dynamic" in each for each in _denormal_modes(source).values())
        self.environments = [
            (mode, denormals)
            for mode in (MODES if self.is_strict else ["tonearest"])
            for denormals in (_DENORMAL_MODES if is_dynamic else ["ieee"])
        ]
        operations = self._side.operations
        self._ignores_flags = any(each.exceptions == "ignore" or floats.is_plain(each) for each in operations)
        self._licences = {flag for each in operations for flag in each.flags & REWRITE_FLAGS}
        self._accuracy = max(_accuracy(*each) for each in self._side.instructions)
        self.is_licensed = bool(self._licences or self._accuracy or self._side.uses_library)
        """Whether anything could excuse a result that is not bit-exact."""
        self._licences |= {"contract"} if any(each.name == "fmuladd" for each in operations) else set()
        self._constants = inputs.constants_of(source)
        self._worlds, self._runs, self._tried, self.steps = [], {}, 0, 0

    def _target(self, function):
        side = Side(function := lengths.at_vscale(function, self._vscale))
        if side.type != self._side.type or _denormal_modes(function) != _denormal_modes(self.source):
            raise Unsupported("a change of type or of denormal mode")
        if "strictfp" in function.attributes and not self.is_strict:
            raise Unsupported("a change of environment")
        side.gained = {
            each
            for owner, each in side.instructions
            if each.flags & REWRITE_FLAGS - self._licences
            or ("fpmath" in each.metadata and _accuracy(owner, each) > self._accuracy)
        }
        return side

    def _source_runs(self, world, is_licensed):
        """Each run of the source, kept for the next target. Raises `Inconclusive` if there are too many."""
        runs = self._runs.setdefault((world, is_licensed), [])
        for number in count():
            if number == len(runs):
                if (script := runs[-1].next_script() if runs else []) is None:
                    return
                run = Run(self.source, world, True, script, is_licensed)
                try:
                    runs.append(run.finish() if number < _MAX_RUNS else None)
                except Inconclusive:
                    runs.append(None)
                self.steps += run.steps
            if runs[number] is None:
                raise Inconclusive
            yield runs[number]

    def worlds(self, how_many):
        """Worlds in which the source's first run is defined: so many, or fewer if they are rare."""
        for number in range(how_many):
            while number == len(self._worlds):
                if self._tried >= 4 * how_many:
                    return
                self._tried += 1
                is_plain = self._tried % (2 if self.is_licensed else 4) == 1
                environment = *self._random.choice(self.environments), self._vscale
                world = World(self._random.getrandbits(32), self.source, self._constants, is_plain, *environment)
                with suppress(Inconclusive):
                    if not next(self._source_runs(world, self.is_licensed)).is_undefined:
                        self._worlds.append(world)
            yield self._worlds[number]

    def defined_world(self, tries=20):
        """A world in which no run of the source is undefined, or None."""
        for world in self.worlds(tries):
            with suppress(Inconclusive):
                if not any(each.is_undefined for each in self._source_runs(world, self.is_licensed)):
                    return world
        return None

    def _difference(self, ours, theirs, abi):
        """What the target's run does that the source's does not allow, or an empty text."""
        if ours.is_undefined:
            return ""
        if abi != self._side.abi and self.source.linkage not in ("internal", "private"):
            return "ABI"
        # Fusing exact steps changes nothing, but any other rewrite may bring in a step that rounds.
        only_fuses = self._licences == {"contract"} and not self._accuracy
        if ours.used_licence and not (ours.is_exact and (theirs.is_exact or only_fuses)):
            raise Inconclusive
        if theirs.is_undefined:
            return "undefined behaviour"
        world = ours.world
        for a, b in zip(ours.events, theirs.events, strict=False):
            if a.what != b.what:
                return "events"
            if not all(_refines(world, x, y) for x, y in zip((*a.lanes, *a.data), (*b.lanes, *b.data), strict=False)):
                return "result" if a.what == "return" else "what an event shows"
            sees_environment = a.what in ("return", "unwind") or len(a.what) == 3
            may = ALL_FLAGS if self._ignores_flags else a.may
            if sees_environment and (a.mode != b.mode or a.must & ~b.must or b.may & ~may):
                return "environment"
        return "" if ours.events[-1].what == "stop" else self._difference_in_memory(ours, theirs)

    def _difference_in_memory(self, ours, theirs):
        mine, other, world = ours.memory, theirs.memory, ours.world
        for target in {**mine.cells, **other.cells}:
            if (
                target.depth is not None
                or target.is_private
                or not target.address
                or target in mine.freed | other.freed
            ):
                continue
            written = mine.cells.get(target, {})
            for offset in {**written, **other.cells.get(target, {})}:
                if not _refines(world, mine.peek(target, offset), other.peek(target, offset)):
                    return "memory"
                may_race = target is not world.errno and ours.events[-1].what == "return" and offset not in written
                if may_race and target not in mine.pinned:
                    return "a new store"
        return ""

    def _judge(self, side, world, is_exact, limit):
        """How the target surely does what the source cannot; an empty text if surely not; otherwise None."""
        is_licensed, script, doubt = (self.is_licensed or side.uses_library) and not is_exact, [], bool(side.unknown)
        try:
            for _ in range(limit):
                theirs = Run(side.function, world, False, script, is_licensed, side.gained)
                try:
                    theirs.finish()
                finally:
                    self.steps += theirs.steps
                if theirs.used_licence:
                    return None
                for ours in self._source_runs(world, is_licensed):
                    doubt |= ours.approximate or theirs.approximate
                    if not (found := self._difference(ours, theirs, side.abi)):
                        break
                else:
                    return found
                if (script := theirs.next_script()) is None:
                    return None if doubt else ""
        except Inconclusive:
            pass
        return None

    def search(self, target, tries, is_exact=False, steps=10**9, runs=_MAX_RUNS):
        """How and where the target surely goes wrong, or None if it does so in none of so many worlds.

        With `is_exact` no licence excuses anything, as the verdict `correct` claims.
        """
        side, last = self._target(target), self.steps + steps
        for world in self.worlds(tries):
            if found := self._judge(side, world, is_exact, runs):
                return f"{found}: {world}"
            if self.steps > last:
                break
        return None

    def _world_with(self, arguments, *environment):
        world = World(0, self.source, (), True, *environment)
        world.arguments = arguments
        return world

    def differs_grossly(self, target, tries=60):
        """A world with far different results, if that is so for most ordinary arguments. No rounding explains that."""
        kinds, far, compared, random = lane_types(self.source.return_type), [], 0, Random(0)
        parameters = [lane_types(each.type) for each in self.source.parameters]
        for _ in range(tries * self._is_closed(target)):
            world = self._world_with([[inputs.ordinary(random, kind) for kind in each] for each in parameters])
            with suppress(Inconclusive):
                runs = [Run(side, world, side is self.source, (), True).finish() for side in (self.source, target)]
                if all(run.is_ordinary and not run.is_undefined for run in runs):
                    compared += 1
                    far += [world] * any(map(_far_apart, kinds, *(run.events[-1].lanes for run in runs)))
        return f"a far result: {far[0]}" if compared >= 8 and 2 * len(far) > compared else None

    def _is_closed(self, target):
        """Whether the arguments and the environment are all the input that there is."""
        kinds = [kind for each in self._side.type for kind in lane_types(each)]
        functions = reached(self.source) + reached(target)
        is_known = all(each.is_definition or each.name.startswith("llvm.") for each in functions)
        return is_known and POINTER not in kinds and not (self.source.module.globals or self._vscale)

    def reproduces(self, target, counterexample):
        """Whether the sides differ on llfp's input, or None if the oracle cannot tell."""
        side = self._target(target)
        if not self._is_closed(target):
            return None
        arguments = [list(map(_lane, each.lanes)) for each in counterexample.inputs]
        shown = counterexample.environment.get("rounding mode", "")
        named = [each for each in self.environments if each[0] == shown] or self.environments
        found = [self._judge(side, self._world_with(arguments, *each), True, _MAX_RUNS) for each in named]
        is_partial = "away" in shown or counterexample.environment.keys() & {"flags on entry", "traps enabled"}
        return True if any(found) else None if None in found or is_partial or self._has_promises(side) else False

    def _has_promises(self, side):
        """Whether the target may claim something of which llfp is rightly more wary than any run."""
        has_callees = any(each.is_definition for each in reached(side.function)[1:])
        return has_callees or side.gained or side.function.attributes != self.source.attributes


def _refines(world, a, b):
    """Whether a lane or a byte of the source allows the target's."""
    if a == b or a is POISON:
        return True
    if type(a) is Unread or type(b) is Unread:
        return _refines(world, world.settled([a])[0], world.settled([b])[0])
    if b is POISON:
        return False
    if type(a) is Loose:
        return not a.known or (b & a.known == a.bits if isinstance(b, int) else b is not UNDEF)
    if b is UNDEF or (isinstance(a, int) and isinstance(b, int)):
        return False
    pointers = [each.pointer if type(each) is Fragment else each for each in (a, b)]
    objects = [each.object for each in pointers if type(each) is Pointer]
    if any(each.depth is not None for each in objects) or (len(objects) == 2 and all(o.is_constant for o in objects)):
        return True  # such objects have no address of their own to compare
    x, y = (
        each.pointer.address >> 8 * each.index & 255 if type(each) is Fragment else getattr(each, "address", each)
        for each in (a, b)
    )
    return x == y


def _lane(shown):
    if shown.text.startswith("undef"):
        return UNDEF
    return int(shown.bits, 16) if shown.bits else {"poison": POISON, "false": 0, "true": 1}[shown.text]


def _far_apart(f, a, b):
    if not (isinstance(f, Format) and isinstance(a, int) and isinstance(b, int)) or is_nan(f, a) or is_infinite(f, a):
        return False
    if is_nan(f, b) or is_infinite(f, b):
        return True
    x, y = (m * Fraction(2) ** e for m, e in map(f.split, (a, b)))
    return abs(x - y) > max(abs(x), abs(y)) / 2
