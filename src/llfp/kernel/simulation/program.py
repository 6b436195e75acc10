"""A function as the simulation runs it. A source has its callees inlined and its variables put in registers."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

from llfp.errors import UnsupportedError
from llfp.ir.analysis.cfg import Loop, natural_loops, predecessors, reverse_postorder
from llfp.ir.analysis.effects import is_annotation
from llfp.ir.analysis.reachability import reachable
from llfp.ir.analysis.uses import names_read
from llfp.ir.attachments import access_groups, must_progress, parallel_groups
from llfp.ir.model import Block, Function, Instruction, Keyword, Local, Scalar, Value
from llfp.ir.transform.scalable import is_scalable
from llfp.ir.types import VOID, FloatType, IntType, PointerType, Type
from llfp.kernel.flattening.folding import required
from llfp.kernel.simulation.hoisting import hoisted
from llfp.kernel.simulation.idioms import as_loop, is_idiom
from llfp.kernel.simulation.lifetimes import drop_idle_ends
from llfp.kernel.simulation.rotation import Rotation
from llfp.kernel.simulation.strips import Strip, with_one_lane
from llfp.semantics.function_flags import OF_A_VARIABLE

REQUIRE = "noundef"
"""The opcode that stands for that attribute of an inlined call."""
_MOST_INLINED = 200
_PASSED_IN_MEMORY = {"byval", "inalloca", "preallocated", "swifterror"}


def _rewritten(instruction: Instruction, value: Callable[[Value], Value], name: Callable[[str], str]) -> Instruction:
    return replace(
        instruction,
        operands=list(map(value, instruction.operands)),
        name=instruction.name and name(instruction.name),
        labels=tuple(map(name, instruction.labels)),
    )


def _is_idle(instruction: Instruction) -> bool:
    """Without its declaration, an alias scope only promises more."""
    site = instruction.call
    if not (site and instruction.opcode == "call" and is_annotation(instruction.callee_name or "")):
        return False
    return instruction.type == VOID and not (
        site.bundles or any(site.argument_attributes) or "noreturn" in site.attributes
    )


def _jump(label: str) -> Instruction:
    return Instruction("br", VOID, [], labels=(label,))


def _chooses_an_object(choice: Instruction, definitions: Mapping[Any, Instruction]) -> bool:
    """Whether a `select` or a `phi` plainly takes one of several objects."""

    def base(value: Value) -> Value:
        while isinstance(value, Local) and getattr(definitions.get(value.name), "opcode", "") == "getelementptr":
            value = definitions[value.name].operands[0]
        return value

    bases = {base(each) for each in choice.operands if isinstance(each.type, PointerType)}
    makers = [definitions[e.name].opcode if isinstance(e, Local) and e.name in definitions else "" for e in bases]
    return sum(each in ("", "alloca", "call") for each in makers) + ("load" in makers) > 1  # loads may be of one place


def phis_of(block: Block) -> Iterator[Instruction]:
    return (each for each in block.instructions if each.opcode == "phi")


def _without_dead_edges(blocks: list[Block]) -> list[Block]:
    """The blocks that can be reached, in reverse postorder. A vector loop that runs once is then no loop."""
    for last in (each.instructions[-1] for each in blocks):
        if last.opcode == "br" and last.operands and isinstance(test := last.operands[0], Scalar):
            last.operands, last.labels = [], (last.labels[not test.bits],)
    blocks = reverse_postorder(blocks)
    for block, sources in predecessors(blocks).items():
        for phi in phis_of(block):
            kept = [each for each in zip(phi.operands, phi.labels, strict=True) if each[1] in (e.name for e in sources)]
            phi.operands, phi.labels = [value for value, _ in kept], tuple(label for _, label in kept)
    return blocks


class Program:
    def __init__(
        self,
        function: Function,
        target: Function | None,
        is_event: Callable[[Function, Instruction], bool],
        element: Type | None = None,
        strip: Strip | None = None,
        opaque: Container[str] = (),
    ) -> None:
        """A source is given its `target`. With an `element`, fills and copies become loops."""
        self._element, self.strip, self.opaque = element, strip, opaque
        self.scalable: set[Instruction] = set()
        """Those whose vectors have been cut down to one lane."""
        self.function, self.is_source, self._is_event = function, bool(target), is_event
        self.owners: dict[Instruction, Function] = {}
        """The function that each instruction was written in."""
        self.events: set[Block] = set()
        """Each has a block of its own."""
        self._inlined, self.has_idioms = 0, False
        written = reverse_postorder(self._copied(function, "", {}, ()))
        # A promise covers a loop as it is written, also where its way back is never taken.
        marked = (each for each in natural_loops(written).loops if self._is_marked_to_progress(each))
        self._progressing = {block for each in marked for block in each.blocks}
        self.blocks = _without_dead_edges(written)
        self.events &= set(self.blocks)
        if target:
            self._promote()
            drop_idle_ends(self.blocks)
            if (rotation := Rotation(self.blocks, self.owners, self.events)).as_in(function, target):
                self.blocks = reverse_postorder(rotation.blocks)
                self._promote(rotation.spare)
        self.named = {each.name: each for each in self.blocks}
        self.rank = {block: place for place, block in enumerate(self.blocks)}
        if (found := natural_loops(self.blocks)).irreducible:
            raise UnsupportedError("an irreducible loop")
        for peek, load in hoisted(function.module, self.blocks, found.loops, self.events, target) if target else ():
            self.owners[load] = self.owners[peek]
        self.innermost = found.innermost
        self.loops = {each.header: each for each in found.loops}
        self.members = {each: set(each.blocks) for each in found.loops}
        self.phis = {block: list(phis_of(block)) for block in self.blocks}
        self.definitions = {each.name: each for each in self.instructions() if each.name}
        self._joins: dict[Block, Block | None] = {}

    def instructions(self, loop: Loop | None = None) -> Iterator[Instruction]:
        return (each for block in (loop.blocks if loop else self.blocks) for each in block.instructions)

    def successors(self, block: Block) -> list[Block]:
        return [self.named[each] for each in block.instructions[-1].labels]

    def _copied(
        self, function: Function, prefix: str, arguments: dict[str, Value], callers: tuple[Function, ...]
    ) -> list[Block]:
        def value(each: Value) -> Value:
            return arguments.get(each.name, Local(each.type, prefix + each.name)) if isinstance(each, Local) else each

        blocks, ends, defined = list[Block](), dict[str, str](), {e.name: e for e in function.instructions()}
        for block in function.blocks:
            blocks.append(Block(prefix + block.name, []))
            for written in (each for each in block.instructions if not _is_idle(each)):
                if self.is_source and (needed := required(written)):
                    written = Instruction(REQUIRE, VOID, [needed], span=written.span)
                each = _rewritten(written, value, prefix.__add__)
                if self.strip and any(is_scalable(one.type) for one in (each, *each.operands)):
                    self.scalable.add(each := with_one_lane(each))
                if each.opcode != REQUIRE and each.detail != OF_A_VARIABLE:
                    self.owners[each] = function
                if (
                    each.opcode == "call"
                    and function.module.defines(name := each.callee_name or "")
                    and name not in self.opaque
                ):
                    blocks += self._inline(blocks[-1], each, (*callers, function))
                elif self._element and is_idiom(each) and not self._is_event(function, each):
                    blocks += as_loop(blocks[-1], each, self._element)
                    self.has_idioms = True
                    self.owners.update(
                        (e, function) for b in blocks[-3:] for e in b.instructions if e not in self.owners
                    )
                elif (
                    each.opcode == "select"
                    and isinstance(each.type, PointerType)
                    and _chooses_an_object(written, defined)
                ):
                    blocks += self._as_branch(blocks[-1], each, function)
                elif self._is_event(function, each):
                    if each.call and isinstance(each.call.callee, Local):
                        each.operands.append(value(each.call.callee))  # it is compared as the arguments are
                    call, rest = (f"{blocks[-1].name} {part}" for part in ("call", "rest"))
                    blocks[-1].instructions.append(_jump(call))
                    blocks += Block(call, [each, _jump(rest)]), Block(rest, [])
                    self.events.add(blocks[-2])
                else:
                    blocks[-1].instructions.append(each)
            ends[prefix + block.name] = blocks[-1].name
        for phi in (each for block in blocks if block.name in ends for each in phis_of(block)):
            phi.labels = tuple(ends[each] for each in phi.labels)
        return blocks

    def _as_branch(self, before: Block, select: Instruction, owner: Function) -> list[Block]:
        """A path knows the object of each pointer. The source may take either for poison."""
        test, *arms = select.operands
        taken, after = (Block(f"{before.name} {part}", []) for part in ("taken", "after select"))
        if self.is_source:
            before.instructions.append(Instruction("freeze", test.type, [test], f"{select.name} test"))
            test = Local(test.type, f"{select.name} test")
        before.instructions.append(Instruction("br", VOID, [test], labels=(taken.name, after.name)))
        taken.instructions.append(_jump(after.name))
        after.instructions.append(Instruction("phi", select.type, arms, select.name, labels=(taken.name, before.name)))
        self.owners[after.instructions[0]] = owner
        return [taken, after]

    def _inline(self, before: Block, call: Instruction, callers: tuple[Function, ...]) -> list[Block]:
        """The attributes of the call only promise, so a source may be run without them."""
        assert call.call and call.callee_name
        callee, self._inlined = callers[-1].module.functions[call.callee_name], self._inlined + 1
        marks = [
            {*own, *p.attributes} for own, p in zip(call.call.argument_attributes, callee.parameters, strict=False)
        ]
        types = [each.type for each in callee.parameters], callee.return_type
        is_plain = types == ([each.type for each in call.operands], call.type) and not (
            callee.variadic or call.call.bundles
        )
        if not (self.is_source and is_plain) or callee in callers or self._inlined > _MOST_INLINED:
            raise UnsupportedError(f"a call of @{callee.name}", call.span)
        if any(each & _PASSED_IN_MEMORY for each in marks):
            raise UnsupportedError("an argument that is passed in memory", call.span)
        prefix = f"{self._inlined} "
        arguments = {each.name: value for each, value in zip(callee.parameters, call.operands, strict=True)}
        body, after = self._copied(callee, prefix, arguments, callers), Block(f"{prefix} after", [])
        defined = (value for value, each in zip(call.operands, marks, strict=True) if REQUIRE in each)
        before.instructions += *(Instruction(REQUIRE, VOID, [each]) for each in defined), _jump(body[0].name)
        returns = {each.name: each.instructions[-1] for each in body if each.instructions[-1].opcode == "ret"}
        for block in (each for each in body if each.name in returns):
            block.instructions[-1] = _jump(after.name)
        if call.name:
            results = [each.operands[0] for each in returns.values()]
            after.instructions.append(Instruction("phi", call.type, results, call.name, labels=tuple(returns)))
            if REQUIRE in call.call.return_attributes or REQUIRE in callee.return_attributes:
                after.instructions.append(Instruction(REQUIRE, VOID, [Local(call.type, call.name)]))
        return [*body, after]

    def _variables(self) -> dict[str, Instruction]:
        """The locals that are only loaded and stored whole."""
        found = {
            each.name: each
            for each in self.instructions()
            if each.opcode == "alloca" and each.name and not each.operands
            if isinstance(each.element_type, IntType | FloatType | PointerType)
        }
        for each in self.instructions():
            names = names_read(each)
            last = each.operands[-1] if each.operands else None
            if isinstance(last, Local) and last.name in found and not each.flags:
                type_ = each.type if each.opcode == "load" else each.operands[0].type
                is_access = each.opcode in ("load", "store") and type_ == found[last.name].element_type
                if is_access or (each.callee_name or "").startswith("llvm.lifetime."):
                    names.remove(last.name)
            for name in names:
                found.pop(name, None)
        return found

    def _promote(self, spare: Iterable[Instruction] = ()) -> None:
        """Every variable gets a phi at every join, and those that choose nothing or go unused are then removed."""
        variables, sources = self._variables(), predecessors(self.blocks)
        same: dict[str, Value] = {}
        held: dict[Block, dict[str, Value]] = {}
        made: list[tuple[Block, str, Instruction]] = []
        unset: dict[str, Value] = {
            name: Keyword(each.element_type or VOID, "undef") for name, each in variables.items()
        }
        for block in self.blocks if variables else ():
            held[block] = now = dict(held[sources[block][0]] if len(sources[block]) == 1 else unset)
            kept = []
            for name, value in unset.items() if len(sources[block]) > 1 else ():
                kept.append(phi := Instruction("phi", value.type, [], f"{name} in {block.name}"))
                now[name] = Local(value.type, phi.name or "")
                made.append((block, name, phi))
            for each in block.instructions:
                name = getattr(each.operands[-1], "name", "") if each.operands else each.name or ""
                if name not in variables or (each.operands and not isinstance(each.operands[-1], Local)):
                    kept.append(each)
                elif each.opcode == "load":
                    same[each.name or ""] = now[name]
                else:
                    now[name] = each.operands[0] if each.opcode == "store" else unset[name]
            block.instructions = kept
        for block, name, phi in made:
            phi.operands, phi.labels = [held[e][name] for e in sources[block]], tuple(e.name for e in sources[block])
        self._remove_phis([*(phi for *_, phi in made), *spare], same)

    def _remove_phis(self, made: list[Instruction], same: dict[str, Value]) -> None:
        def resolved(value: Value) -> Value:
            while isinstance(value, Local) and value.name in same:
                value = same[value.name]
            return value

        left, count = made, -1
        while count != len(same):
            count = len(same)
            for phi in left:
                if len(chosen := set(map(resolved, phi.operands)) - {Local(phi.type, phi.name or "")}) == 1:
                    same[phi.name or ""] = chosen.pop()
            left = [each for each in left if each.name not in same]
        for each in self.instructions():
            each.operands = list(map(resolved, each.operands))
        new = {each.name: each for each in made}
        written = (each for each in self.instructions() if each.name not in new)
        needed = reachable(written, lambda user: (new[name] for name in names_read(user) if name in new))
        for block in self.blocks:
            block.instructions = [each for each in block.instructions if each in needed]

    @cached_property
    def parallel(self) -> dict[Instruction, Loop]:
        """The accesses that an innermost loop promises to keep from its other iterations: surely, in a source."""
        module, found = self.function.module, dict[Instruction, Loop]()
        for loop in (each for each in self.loops.values() if not each.children):
            if listed := parallel_groups(module, loop, surely=self.is_source):
                found |= {
                    each: loop for each in self.instructions(loop) if not listed.isdisjoint(access_groups(module, each))
                }
        return found

    @cached_property
    def live(self) -> dict[Block, list[str]]:
        """The values that are needed once a block's phis have been set, those included."""
        found: dict[Block, dict[str, None]] = defaultdict(dict)
        sources, homes = predecessors(self.blocks), {e.name: b for b in self.blocks for e in b.instructions}

        def mark(name: str, start: Block) -> None:
            pending = [start]
            while pending:
                block = pending.pop()
                if name not in found[block] and (
                    homes.get(name) is not block or self.definitions[name].opcode == "phi"
                ):
                    found[block][name] = None
                    pending += sources[block] if homes.get(name) is not block else ()

        for block, each in ((one, each) for one in self.blocks for each in one.instructions):
            labels = each.labels if each.opcode == "phi" else [block.name] * len(each.operands)
            for value, label in zip(each.operands, labels, strict=True):
                if isinstance(value, Local) and label in self.named:
                    mark(value.name, self.named[label])
        return {block: list(found[block]) for block in self.blocks}

    def join_of(self, block: Block) -> Block | None:
        """Where the arms of its branch meet again, if they do so with no loop, event or return on the way."""
        if block not in self._joins:
            loop, waiting, last = self.innermost.get(block), Counter[Block](), block
            while last is block or waiting:
                onward = self.successors(last)
                if not onward or any(self.innermost.get(e) is not loop or e in self.loops for e in onward):
                    break
                waiting.update(onward)
                del waiting[last := min(waiting, key=self.rank.__getitem__)]
                if any(_chooses_an_object(each, self.definitions) for each in self.phis[last]):
                    break
                if not waiting:
                    self._joins[block] = last
                elif last in self.events:
                    break
        return self._joins.setdefault(block, None)

    def variables(self, loop: Loop) -> list[str]:
        """The phis of its header that are used."""
        return [each.name for each in self.phis[loop.header] if each.name and each.name in self.live[loop.header]]

    def is_strip(self, loop: Loop) -> bool:
        return bool(self.strip and self.strip.header == loop.header.name)

    def must_be_cut(self, loop: Loop) -> bool:
        """Whether its iterations are only understood one at a time."""
        return self.is_strip(loop) or loop in self.parallel.values()

    def is_in_innermost_loop(self, block: Block | None) -> bool:
        return bool(block and (loop := self.innermost.get(block)) and not loop.children)

    def has_events(self, loop: Loop) -> bool:
        return not self.events.isdisjoint(loop.blocks)

    def must_progress(self, loop: Loop) -> bool:
        """Surely in a source, and possibly in a target. A loop that never ends keeps those around it from ending."""
        around = (each for each, blocks in self.members.items() if loop.header in blocks)
        own = (each for each in around if self._owner(each) is self._owner(loop))  # a callee promises for itself
        return any(map(self._is_marked_to_progress, own)) or (loop.header in self._progressing and not self.is_source)

    def _owner(self, loop: Loop) -> Function:
        return self.owners.get(loop.latches[0].instructions[-1], self.function)

    def _is_marked_to_progress(self, loop: Loop) -> bool:
        owner = self._owner(loop)
        return "mustprogress" in owner.attributes or must_progress(owner.module, loop, surely=self.is_source)
