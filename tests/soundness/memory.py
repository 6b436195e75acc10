"""Objects of bytes, and what the attributes of the calls under way say about each access."""

from typing import NamedTuple

from soundness import promises
from soundness.lanes import POINTER, POISON, UNDEF, Inconclusive, Loose, Pointer, Undefined, bits_of, width_of
from soundness.promises import READ, UNRESTRICTED, WRITE


class Object:
    """A local has the `depth` of its frame. Its address is only nominal: all that is sure is its alignment."""

    def __init__(self, name, size, address, align=1, depth=None):
        self.name, self.size, self.address, self.align, self.depth = name, size, address, align, depth
        self.is_constant = self.is_private = self.is_byval = False
        self.initial = {}

    def __repr__(self):
        return self.name


NOWHERE, WILD = Object("null", 0, 0), Object("an integer", 0, 0)
NULL = Pointer(NOWHERE)


class Fragment(NamedTuple):
    pointer: Pointer
    index: int


class Unread(NamedTuple):
    """A byte as it was on entry. The world settles it when it is first loaded, to suit the type of that load."""

    object: Object
    offset: int


def to_bytes(kind, lane):
    size = width_of(kind) // 8
    if lane is POISON or lane is UNDEF:
        return [lane] * size
    if isinstance(lane, Loose):
        return [Loose(lane.known >> 8 * n & 255, lane.bits >> 8 * n & 255) for n in range(size)]
    if kind is POINTER:
        return [Fragment(lane, n) for n in range(size)]
    return list(bits_of(kind, lane).to_bytes(size, "little"))


def is_inside(pointer, size=1):
    return 0 <= pointer.offset <= pointer.object.size - size and pointer.object is not NOWHERE


def is_aligned(pointer, align):
    if pointer.object.depth is None:
        return pointer.address % align == 0
    return align <= pointer.object.align and pointer.offset % align == 0


class Tag:
    """One list of attributes of one pointer parameter, in one call."""

    def __init__(self, frame, attributes, pointer):
        self.frame, self.attributes = frame, attributes
        spans = promises.ranges(attributes.get("initializes", ""))
        self.uninitialized = {(pointer.object, pointer.offset + n) for span in spans for n in range(*span)}
        self.written = set()
        self.accesses = {}  # for noalias: of each byte, the kinds of access not through this pointer, and through it


class Frame:
    def __init__(self, depth, attributes, is_tail):
        self.depth, self.attributes, self.is_tail = depth, attributes, is_tail
        self.effects = promises.effects(*attributes)
        self.tags, self.exclusive, self.locals, self.written = [], [], [], set()
        self.is_done = False

    def has(self, name):
        return any(name in each for each in self.attributes)

    def tagged(self, pointer, attribute_lists):
        tags = [Tag(self, each, pointer) for each in attribute_lists]
        self.tags += tags
        self.exclusive += [each for each in tags if "noalias" in each.attributes]
        return Pointer(pointer.object, pointer.offset, (*pointer.tags, *tags))


class Memory:
    def __init__(self, run):
        self.run, self.frames = run, []
        self.cells = {}  # of each object, the bytes that this run wrote
        self.dead, self.freed = set(), set()
        self.heap = []
        self.pinned = set()  # promised to be dereferenceable
        self.invariant, self.types = set(), {}
        self._locals = 0

    def allocate(self, size, align):
        self._locals += 1
        made = Object(f"local {self._locals}", size, 2**46 + self._locals * 2**24, align, len(self.frames) - 1)
        self.frames[-1].locals.append(made)
        return Pointer(made)

    def peek(self, target, offset):
        byte = self.cells.get(target, {}).get(offset)
        return byte if byte is not None else Unread(target, offset) if target.depth is None else UNDEF

    def read(self, pointer, size, align=1):
        hidden = self.check(pointer, size, align, READ)
        target, start = pointer.object, pointer.offset
        if target in self.dead:
            return [POISON] * size
        return [POISON if (target, n) in hidden else self.peek(target, n) for n in range(start, start + size)]

    def write(self, pointer, data, align=1):
        self.check(pointer, len(data), align, WRITE)
        self.cells.setdefault(pointer.object, {}).update(enumerate(data, pointer.offset))

    def check(self, pointer, size, align, kind):
        """Judge an access. Gives the places that it reads as poison."""
        if not isinstance(pointer, Pointer):
            raise Undefined
        target = pointer.object
        if target is WILD or (target in self.freed and target.depth is not None and target not in self.heap):
            raise Inconclusive
        if not is_inside(pointer, size) or not is_aligned(pointer, align) or target in self.freed:
            raise Undefined
        if kind == WRITE and (target.is_constant or target in self.dead):
            raise Undefined
        places, hidden = [(target, n) for n in range(pointer.offset, pointer.offset + size)], set()
        for tag in pointer.tags:
            if tag.attributes:
                self._check_parameter(tag, places, kind, hidden)
        for frame in self.frames:
            if target.depth is not None and target.depth >= frame.depth and not target.is_byval:
                continue
            if frame.is_tail and target.depth == frame.depth - 1:
                raise Undefined
            if frame.effects is not UNRESTRICTED and not target.is_constant:
                self._check_effects(frame, pointer, places, kind, hidden)
            for tag in frame.exclusive:
                self._check_exclusive(tag, tag in pointer.tags, places, kind)
        return hidden

    def _check_parameter(self, tag, places, kind, hidden):
        attributes = tag.attributes
        if tag.frame.is_done:
            if ("provenance" if kind == WRITE else "read_provenance") not in promises.captured(attributes, True):
                raise Undefined
        elif "readnone" in attributes or (kind == WRITE and "readonly" in attributes):
            raise Undefined
        elif kind == WRITE:
            tag.written.update(places)
            tag.uninitialized.difference_update(places)
        else:
            hidden.update(tag.uninitialized.intersection(places))
            if "writeonly" in attributes and (early := set(places) - tag.written):
                target, written = places[0][0], self.cells.get(places[0][0], ())
                if target.is_constant or any(offset in written for _, offset in early):
                    raise Inconclusive
                self.run.approximate = True
                hidden.update(early)

    def _check_effects(self, frame, pointer, places, kind, hidden):
        is_argument = any(tag.frame is frame for tag in pointer.tags)
        allowed = frame.effects["argmem" if is_argument else "errnomem" if pointer.object.name == "errno" else "other"]
        if not allowed & kind:
            if pointer.object.is_byval and pointer.object.depth >= frame.depth:
                if pointer.object.depth == frame.depth:
                    raise Inconclusive
                return
            if is_argument and frame.effects["other"] & kind:
                raise Inconclusive  # a pointer that has been through memory may not count as based on the argument
            if kind == WRITE:
                raise Undefined
            if not allowed and self.run.is_source:
                raise Inconclusive
            self.run.approximate = True
            hidden.update(set(places) - frame.written)
        elif kind == WRITE:
            frame.written.update(places)

    def _check_exclusive(self, tag, is_based, places, kind):
        for place in places:
            kinds = tag.accesses.setdefault(place, [0, 0])
            kinds[is_based] |= kind
            if all(kinds) and (kinds[0] | kinds[1]) & WRITE:
                raise Undefined

    def allows(self, location, kind):
        return all(frame.effects[location] & kind for frame in self.frames)

    def touch_hidden_state(self, kind):
        """An access to inaccessible memory. Gives whether it may see what is there."""
        if self.allows("inaccessiblemem", kind):
            return True
        if kind == WRITE:
            raise Undefined
        if self.run.is_source:
            raise Inconclusive
        return False

    def show_address(self, pointer):
        """The world outside learns the address."""
        for tag in pointer.tags if pointer.object.depth is None else ():
            if not tag.frame.is_done and "address" not in promises.captured(tag.attributes):
                raise Inconclusive if self.run.is_source else Undefined

    def typed(self, pointer, size, kind, path, is_field):
        """An access with a `!tbaa` tag."""
        for offset in range(pointer.offset, pointer.offset + size):
            earlier = self.types.setdefault((pointer.object, offset), set())
            for other, was_field, other_kind in earlier:
                if (kind | other_kind) & WRITE and path[-1] == other[-1]:
                    # In C a write may change the type of memory. LangRef has no such rule, so that is not sure.
                    if path[0] not in other and other[0] not in path and (kind == READ or self.run.is_source):
                        raise Undefined if kind == READ else Inconclusive
                    self.run.approximate |= is_field or was_field or kind == WRITE
            if kind == WRITE and not self.run.is_source:
                earlier.clear()
            earlier.add((path, is_field, kind))

    def free(self, pointer):
        if not isinstance(pointer, Pointer) or pointer.object.name[:6] != "object" or pointer.offset:
            raise Inconclusive
        if pointer.object in self.pinned:
            raise Inconclusive  # LLVM takes such an object to stay
        self.check(pointer, pointer.object.size, 1, WRITE)
        live = [tag.attributes for tag in pointer.tags if not tag.frame.is_done]
        if any(frame.has("nofree") for frame in self.frames) or any("nofree" in each for each in live):
            raise Undefined
        self.freed.add(pointer.object)

    def enter(self, attributes, is_tail=False):
        self.frames.append(Frame(len(self.frames), attributes, is_tail))
        return self.frames[-1]

    def leave(self, result, returns=True):
        frame = self.frames.pop()
        frame.is_done = True
        self.freed.update(frame.locals)
        for each in result if not self.frames else ():  # the caller finds what an allocation holds
            if isinstance(each, Pointer) and each.object in self.heap and each.object not in self.freed:
                self.run.show(("returned allocation",), data=list(self.cells[each.object].values()))
        for each in frame.locals:
            self.cells.pop(each, None)
        for tag in frame.tags:
            for target, offset in tag.uninitialized if returns else ():
                if target.is_constant or not 0 <= offset < target.size or target in self.dead:
                    raise Inconclusive
                # LangRef writes undef here, but also lets the attribute be dropped, which may leave poison.
                self.cells.setdefault(target, {})[offset] = POISON if self.run.is_source else UNDEF
                self.run.approximate = True
            if "captures" in tag.attributes:
                self._check_captures(tag, result)

    def _check_captures(self, tag, result):
        stored = [
            byte.pointer
            for target, cells in self.cells.items()
            if not target.is_private or self.run.is_source
            for byte in cells.values()
            if type(byte) is Fragment
        ]
        for by_return, pointers in enumerate((stored, result)):
            allowed = promises.captured(tag.attributes, by_return)
            for pointer in (each for each in pointers if isinstance(each, Pointer) and tag in each.tags):
                if "address" in allowed and "provenance" in allowed:
                    continue
                is_usable = is_inside(pointer) and not pointer.object.is_constant and pointer.object not in self.freed
                is_sure = not self.run.is_source and not self.frames and is_usable and pointer.object.depth is None
                raise Undefined if is_sure else Inconclusive
