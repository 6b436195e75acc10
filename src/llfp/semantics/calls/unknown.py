"""A call of a function whose body is not known. It may do whatever the source's attributes do not rule out.

One that may write is an event, and what it does depends on its place among the events. One that writes nothing is a
function of its arguments and of what it can read, so that it may be merged with another or deleted.
"""

from functools import partial

from llfp.errors import UnsupportedError
from llfp.ieee.formats import DOUBLE, FLOAT
from llfp.ir.analysis.callgraph import reached_instructions
from llfp.ir.analysis.constants import has_undef
from llfp.ir.analysis.linkage import may_be_replaced
from llfp.ir.attributes import ADDRESS, PROVENANCE, WHOLLY, may_capture, ranges
from llfp.ir.catalogue.effects import (
    ACCESSES,
    ARGUMENT_ACCESSES,
    INACCESSIBLE_ACCESSES,
    OTHER_ACCESSES,
    READS,
    SIDE_EFFECTS,
    WRITES,
    AccessKind,
    Effect,
    Effects,
    MemoryKind,
    access,
    ruled_out,
    ruled_out_at,
)
from llfp.ir.model import Attributes, Call, Function, Verbatim
from llfp.ir.types import POINTER, VOID, ArrayType, FloatType, IntType, PointerType, StructType, scalar_of
from llfp.semantics.instructions.scalable import unseen_arguments
from llfp.semantics.library.recognition import is_known_to_llvm
from llfp.semantics.memory import promises
from llfp.semantics.memory.contents import type_of
from llfp.semantics.operation import Operation
from llfp.semantics.state.blocks import (
    BlockTest,
    anywhere,
    arms,
    is_constant,
    is_on_heap,
    locals_in,
    moved,
    outlives_return,
)
from llfp.semantics.state.frames import is_tail_call
from llfp.semantics.state.history import Overwrite
from llfp.semantics.state.records import STAYING, UNWINDING, UnknownEffects
from llfp.semantics.state.values import Lanes, Pointer, choose
from llfp.semantics.state.world import CONSTANT_BLOCKS, ERRNO_BLOCK, INDIRECT
from llfp.terms.bits import any_, eq, equals, ite
from llfp.terms.term import FALSE, TARGET_CHOICE, TRUE, Term, constant

EXCEPTION = StructType((POINTER, IntType(32)))
_NOT_BY_INDUCTION = frozenset({Effect.NEVER_RETURNS, Effect.RECURSES})
"""A function keeps its other promises if it does whenever its recursive calls do."""
_NEED_SHARED_MEMORY = frozenset({Effect.FREES, Effect.SYNCHRONISES})
_STAY_VALID = frozenset({"dereferenceable", "sret"})
_OF_A_COPY = frozenset({"readnone", "readonly", "writeonly", "captures", "initializes"})


def _may_make_undef(function: Function) -> bool:
    """By a constant, by a local that is not written, or by the padding of an aggregate."""
    return any(
        each.opcode == "alloca"
        or any(map(has_undef, each.operands))
        or (each.opcode == "store" and isinstance(each.operands[0].type, StructType | ArrayType))
        for each in reached_instructions(function)
    )


class UnknownCall:
    def __init__(self, op: Operation, site: Call, declared: Function | None) -> None:
        if isinstance(site.callee, Verbatim) and op.machine.world.program_start:
            raise UnsupportedError("inline assembly")
        self.op, self.machine, self.memory = op, op.machine, op.machine.memory
        self.name = declared.name if declared else op.instruction.callee_name or INDIRECT
        self.name = site.callee.text if isinstance(site.callee, Verbatim) else self.name
        self.is_inline = isinstance(site.callee, Verbatim) or self.name.startswith("llvm.")
        if self.is_inline:
            op.machine.cannot_refute(f"`{self.name}` is taken for an unknown function")
        self.is_recursive = any(declared is each.function for each in op.machine.frames)
        by_induction = declared is op.machine.function
        self.label = f"call of @{self.name}"
        self.attributes = (declared.attributes if declared else {}) | site.attributes
        self.own = ruled_out_at(site, declared)
        self.provable = ruled_out(op.machine.function.attributes) - _NOT_BY_INDUCTION if by_induction else frozenset()
        self.has_side_effects = isinstance(site.callee, Verbatim) and "sideeffect" in site.callee.text
        self.is_tail_call = is_tail_call(site)
        self.possible = self._possible_behaviours()
        self.writes = bool(self.possible & WRITES)
        self.result_attributes = (declared.return_attributes if declared else {}) | site.return_attributes
        self.is_replaceable = bool(declared and may_be_replaced(declared.module, declared))
        self.body = declared if declared and declared.is_definition and not self.is_replaceable else None
        """A callee that the module defines, though it is not run."""
        self.hides_undef: BlockTest | None = None
        self.acts_outside = TRUE
        """Whether it can write more than its caller's locals."""
        self.key: list[Term] = []
        """What all that the callee does depends on."""

    def _possible_behaviours(self) -> Effects:
        """What the callee may do, as far as the source knows. Both sides must take it for the same function."""
        limits = self.machine.world.callee_limits.setdefault(self.name, [self.own])
        if len(set(limits)) > 1:
            self.machine.cannot_refute(f"the calls of @{self.name} differ in their attributes")
        possible = SIDE_EFFECTS - frozenset.intersection(*limits) | (WRITES if self.has_side_effects else set())
        if not any(isinstance(scalar_of(each.type), PointerType) for each in self.op.written):
            possible -= ARGUMENT_ACCESSES
        # To LLVM, whatever synchronises writes memory.
        return possible if possible & WRITES or "convergent" in self.attributes else possible - {Effect.SYNCHRONISES}

    def _ask(self, behaviour: str, *detail: Term) -> Term:
        asked = behaviour if self.writes else f"{self.label} {behaviour}"
        return self.machine.world.response(asked, 1, *self.key, *detail, role="rare")

    def _does(self, behaviour: Effect, *detail: Term) -> Term:
        if behaviour not in self.possible:
            return FALSE
        return self._ask(behaviour, *detail) & (self.acts_outside if behaviour in _NEED_SHARED_MEMORY else TRUE)

    def _note_promises(self, marks: list[Attributes]) -> None:
        promised = self.machine.trace.callee_promises
        promised.update((self.name, 0, f"not {behaviour}", "") for behaviour in self.own)
        for number, each in enumerate([self.result_attributes, *marks]):
            promised.update((self.name, number, *promise) for promise in each.items())

    def run(self, arguments: list[Lanes], marks: list[Attributes], callee: Lanes) -> Lanes:
        """`marks` are the attributes of each argument, and `callee` is the pointer of an indirect call."""
        machine, memory = self.machine, self.memory
        if self.name == INDIRECT:
            [pointer] = machine.well_defined(callee, "calls through poison or undef")
            assert isinstance(pointer, Pointer)
            if not memory.null_is_valid(pointer):
                machine.undefined_if(pointer.is_null, "calls through null")
            is_known = any((each.value or 0) >= CONSTANT_BLOCKS for each in arms(pointer.block))
            if is_known or "callees" in self.op.instruction.metadata:
                machine.cannot_refute("an indirect call may be a direct one")
        pointers = []
        for lanes, each, value in zip(arguments, marks, self.op.written, strict=False):
            for lane in (lane for lane in lanes if isinstance(lane, Pointer)):
                if isinstance(scalar_of(value.type), PointerType):
                    pointers.append((self._followed(lane), each))
                else:  # what a field points to is no argument memory
                    memory.expose(lane)
        lanes = [lane for each in (*arguments, callee) for lane in each]
        values = [memory.lend(lane) if isinstance(lane, Pointer) else lane for lane in lanes]
        self._note_promises(marks)
        if self.possible & ACCESSES or Effect.UNWINDS in self.possible:
            promises.lose_sight(machine.memory, bool(self.possible & (ARGUMENT_ACCESSES | OTHER_ACCESSES)))
        if not self.possible & WRITES - {Effect.WRITES_ARGUMENT}:
            blocks = (each.block for each, _ in pointers)
            self.acts_outside = any_((outlives_return(each) & ~is_constant(each)) | is_on_heap(each) for each in blocks)
        written = len(memory.history)
        sees = self._readable([pointer for pointer, _ in pointers])
        call = self.label
        if self.writes:
            self.key = [machine.emit(call, values, self._sees_environment(), sees)]
        else:
            self.key = self._as_function_of(values, sees) + unseen_arguments(self.op, call, values)
            self.label += f"({', '.join(str(type_of(each)) for each in values)})"
        # Two calls with the same arguments may still choose different NaNs, and one of the module may freeze a pointer.
        may_choose = self.op.type != VOID and (self.body or not isinstance(self.op.type, PointerType))
        choice = [] if self.writes or not may_choose else [machine.choices.make("callee", *self.key, width=8)]
        result = machine.responses(
            "result" if self.writes else self.label, self.op.type, *self.key, *choice, *self._modes()
        )
        if self.body:
            is_given_undef = machine.may_be_undef(lanes) or machine.has_stored_undef() or bool(memory.shared_numbers)
            machine.trace.lends_undef |= is_given_undef
            if self.is_recursive and is_given_undef and not machine.world.undef_memory:
                machine.not_modelled("a recursive call may be given undef")
            self.hides_undef = anywhere if is_given_undef or _may_make_undef(self.body) else None
        if self.hides_undef and "noundef" not in self.result_attributes:
            machine.hides_undef(term for lane in result for term in lane.terms()[1:])
        self._hold_to_attributes()
        kept_valid = {p.block: memory.is_freed(p.block) for p, each in pointers if each.keys() & _STAY_VALID}
        for place, (pointer, each) in enumerate(pointers):
            self._use(pointer, each, constant(16, place))
        for place, each in enumerate(marks):
            for promise in sorted(_OF_A_COPY & each.keys()) if "byval" in each else ():
                breaks = self._ask(f"breaks {promise}({each[promise]})", constant(16, place))
                self._undefined_in_doubt(breaks, f"breaks `{promise}` on its copy of an argument")
        if self.writes:
            self._leave_traces()
            self._allocate(result)
            for block, was_freed in kept_valid.items():
                frees = machine.path & ~was_freed & memory.is_freed(block)
                machine.doubt(frees, "only where a callee frees a dereferenceable argument")
        changes = any_(each.guard for each in memory.history[written:])
        machine.trace.unknown_calls.append(
            UnknownEffects(self.name, machine.path, changes, self.op.function, self.op.instruction)
        )
        self._end(call, values)
        return result

    def _modes(self) -> list[Term]:
        """Those in which a target's instruction or a strict library function computes, whatever its attributes say."""
        op, machine, types = self.op, self.machine, (self.op.type, *(each.type for each in self.op.written))
        modes = [op.denormal_mode(f, each) for f in (FLOAT, DOUBLE) for each in (False, True)] if self.is_inline else []
        is_numeric = any(isinstance(scalar_of(each), FloatType) for each in types)
        if machine.world.strict and is_numeric and (self.is_inline or is_known_to_llvm(self.name)):
            return [*modes, machine.environment.rounding]
        return modes

    def _followed(self, pointer: Pointer) -> Pointer:
        """The argument as the callee dereferences it. One that reaches all memory reaches escaped locals anyway."""
        if not self.possible & ARGUMENT_ACCESSES:
            return pointer
        pointer = self.memory.located(pointer)
        return pointer if self.possible >= OTHER_ACCESSES else self.memory.follow(pointer)

    def _readable(self, pointers: list[Pointer]) -> BlockTest | None:
        tests: list[BlockTest] = []
        if Effect.READS_OTHER in self.possible:
            tests.append(self.memory.within_reach(self.is_tail_call))
        if Effect.READS_ERRNO in self.possible:
            tests.append(_is_errno)
        if Effect.READS_ARGUMENT in self.possible:
            tests += map(self.memory.reached_through, pointers)
        return (lambda block: any_(test(block) for test in tests)) if tests else None

    def _as_function_of(self, values: Lanes, sees: BlockTest | None) -> list[Term]:
        machine, key = self.machine, []
        for lane, again in zip(*(machine.choices.choose_again(values, undef=False) for _ in range(2)), strict=True):
            key.append(FALSE if lane is again else ~lane.poison & ~eq(machine.bits_of(lane), machine.bits_of(again)))
            poison = lane.poison
            if poison is not FALSE and machine.latitude.is_unspecified:
                # It may pass any value for poison.
                poison &= ~machine.choices.make("refines poison", lane.poison)
                lane = choose(lane.poison, machine.any_value(type_of(lane), lane.poison), lane)
            bits = machine.bits_of(lane)
            parts = (bits, lane.block) if isinstance(lane, Pointer) else (bits,)  # one address may be of two objects
            key += [poison, *(ite(poison, constant(each.sort, 0), each) for each in parts)]
        if sees or self.possible & READS - {Effect.READS_ARGUMENT}:
            key += [machine.event_count, self.memory.fingerprint(sees) if sees else constant(32, 0)]
            if machine.world.strict:
                key += [machine.environment.rounding, *machine.environment.must, *machine.environment.may]
            if machine.world.strict or any(each.value != 0 for each in key[-2:]):
                # Equal histories stand for equal memory, though different ones need not differ.
                machine.cannot_refute("a call that only reads memory is compared by what was written before it")
        return key

    def _hold_to_attributes(self) -> None:
        machine = self.machine
        around = machine.ruled_out
        may_have_allocated = bool(machine.trace.unknown_calls) or machine.epoch.value != 0
        if not self.writes and "mustprogress" in self.op.function.attributes and "mustprogress" in self.attributes:
            around |= {Effect.NEVER_RETURNS}
        elif not self.writes and "mustprogress" in self.op.function.attributes:
            doubt = "LLVM takes a call that writes nothing to return, in a function that must make progress"
            machine.doubt(machine.path & self._does(Effect.NEVER_RETURNS), doubt)
        for behaviour in sorted(self.possible & (self.own | around)):
            reason = f"calls a function that {behaviour}, which an attribute rules out"
            if behaviour in self.provable:
                machine.behaviour.by_recursion.append(~(machine.path & self._does(behaviour)))
            if behaviour is Effect.RECURSES and behaviour not in self.own:
                # It may call back into one running function and not into another.
                callers = (each.name for each in machine.frames if behaviour in each.ruled_out)
                enters = any_(self._does(Effect.CALLS_BACK) & self._ask(f"recurses {e}".strip()) for e in callers)
                machine.undefined_if(self._does(behaviour) & enters, reason)
            elif behaviour is Effect.SYNCHRONISES and not self.writes:  # a convergent operation may be `nosync` too
                self._undefined_in_doubt(self._ask(behaviour), behaviour)
            elif behaviour is Effect.FREES and behaviour not in self.own and may_have_allocated:
                self._may_free_its_own()
            elif behaviour is Effect.UNWINDS:
                machine.undefined_if(self._does(behaviour) & ~self._does(Effect.NEVER_RETURNS), reason)
            elif behaviour in self.own or behaviour not in ARGUMENT_ACCESSES:
                machine.undefined_if(self._does(behaviour), reason)
        if self.is_tail_call and self.possible & OTHER_ACCESSES:
            held = any_(when for block, when in self.memory.captured.items() if block >= machine.frames[-1].first_local)
            self._undefined_in_doubt(held & self._ask("uses an escaped local"), "is a tail call that uses a local")
        for kind in AccessKind if self.memory.escaped else ():
            if (does := self._does(access(kind, MemoryKind.OTHER))) is not FALSE:
                breaks = promises.use_escaped(machine.memory, kind, partial(self._ask, f"{kind} an escaped parameter"))
                self._undefined_in_doubt(does & breaks, f"{kind} through a parameter that is marked otherwise")
        only_reads = self.possible & OTHER_ACCESSES == {Effect.READS_OTHER}
        for local, is_held in self.memory.captured.items() if only_reads else ():
            self._may_read_dead(is_held & self.memory.dead.get(local, FALSE), self.memory.shared_numbers.get(local))
        calls_back = Effect.RECURSES not in self.own and (self.name == INDIRECT or "mustprogress" in self.attributes)
        may_spin = self.is_recursive or (calls_back and Effect.NEVER_RETURNS not in around)
        if may_spin and "mustprogress" in machine.function.attributes.keys() - machine.world.source.attributes:
            machine.cannot_prove("the target adds `mustprogress`, and may recurse for ever")
        if self.name == machine.function.name:
            machine.does(Effect.RECURSES)
        if not self.writes and ("speculatable" not in self.attributes or self.is_recursive):
            machine.undefined_if(self._ask("is undefined"), "calls a function that is undefined for these arguments")
        elif not self.writes and self.is_replaceable:
            self._undefined_in_doubt(self._ask("is undefined"), "is of another definition, which is not speculatable")

    def _may_free_its_own(self) -> None:
        """A `nofree` function may free what it has allocated, which the model cannot tell from older objects."""
        machine = self.machine
        innermost = max(n for n, each in enumerate(machine.frames) if Effect.FREES in each.ruled_out)
        for frame in machine.frames[: innermost + 1]:
            machine.promise(key := (frame.key, Effect.FREES), machine.path)
            reason = "may free, under `nofree`, what it has not allocated"
            machine.breach(key, self._does(Effect.FREES), reason, is_sure=False, casts_doubt=True)

    def _undefined_in_doubt(self, condition: Term, reason: str) -> None:
        """The callee breaks a promise. LLVM may know that it does not, so no counterexample rests on that."""
        self.machine.undefined_if(condition, reason)
        self.machine.doubt(self.machine.path & condition, f"only where the call of @{self.name} {reason}")

    def _may_read_dead(self, when: Term, which: object) -> None:
        if when is not FALSE:
            self.machine.promise(key := (self.name, which, "dead"), self.machine.path & when)
            self.machine.breach(key, when, "may show a callee a local outside its lifetime", is_sure=False)

    def _use(self, pointer: Pointer, marks: Attributes, place: Term) -> None:
        """What the callee does with one pointer argument."""
        machine, memory, width = self.machine, self.memory, pointer.offset.sort
        if "returned" in marks:
            self._undefined_in_doubt(self._ask("returns another pointer", place), "breaks `returned`")
        for low, high in ranges(marks, "initializes"):
            machine.cannot_refute("a callee's `initializes` is not modelled")
            self._undefined_in_doubt(self._ask(f"leaves {low} to {high}", place), "breaks `initializes`")
            promises.record(machine.memory, moved(pointer, low), constant(width, high - low), writes=True)
        if "noalias" in marks and self.writes:
            self._undefined_in_doubt(self._ask("aliases an argument", place), "breaks `noalias`")
        for kind, excluded in ((AccessKind.READ, "writeonly"), (AccessKind.WRITE, "readonly")):
            accesses = self._does(access(kind, MemoryKind.ARGUMENT), place)
            if excluded in marks or "readnone" in marks:
                machine.undefined_if(accesses, f"calls a function that {kind} through an argument marked otherwise")
            elif accesses is not FALSE:
                accesses &= ~is_constant(pointer.block) if kind is AccessKind.WRITE else TRUE
                promises.touch(machine.memory, pointer, kind, accesses, by_callee=True)
                if self.is_tail_call:
                    is_local = machine.frames[-1].has_on_stack(pointer.block)
                    machine.undefined_if(accesses & is_local, "is a tail call that uses a local")
                if kind is AccessKind.WRITE:
                    machine.undefined_if(accesses & memory.is_dead(pointer.block), "is given a local that is dead")
                    escapes = bool(may_capture(marks) & PROVENANCE)
                    self._change(accesses, memory.reached_through(pointer), Effect.READS_ARGUMENT, escapes)
                else:
                    self._may_read_dead(accesses & memory.is_dead(pointer.block), place)
        can_tell = self.writes or self.op.type != VOID or self.possible & {Effect.UNWINDS, Effect.NEVER_RETURNS}
        if can_tell and "swifterror" not in marks:
            self._keep(pointer, marks, place)

    def _change(self, when: Term, covers: BlockTest, reading: Effect, escapes: bool = True) -> None:
        """The callee writes these blocks, and may free them."""
        guard, [position] = self.machine.path & when, self.key
        self.memory.enter(Overwrite(guard, covers, position, self.hides_undef, in_part=reading not in self.possible))
        # In spite of `nofree`, it may have another thread free what has escaped.
        delegates = escapes and Effect.FREES not in self.possible
        self.memory.may_free(guard & self._does(Effect.SYNCHRONISES if delegates else Effect.FREES), covers, position)

    def _keep(self, pointer: Pointer, marks: Attributes, place: Term) -> None:
        keeps = self._ask("keeps an argument", place)
        kept = may_capture(marks) | may_capture(marks, by_returning=True)
        if not kept:
            self.machine.undefined_if(keeps, "calls a function that keeps an argument marked `captures(none)`")
            return
        # All that a call with no result and no writes can show is whether it returns.
        can_keep = WHOLLY if self.writes or self.op.type != VOID else ADDRESS
        for how, allowed in (("keeps", may_capture(marks)), ("returns", may_capture(marks, by_returning=True))):
            for component in sorted(can_keep - allowed) if how == "keeps" or self.op.type != VOID else ():
                reason = f"calls a function that {how} the {component} of an argument, which `captures` rules out"
                self.machine.undefined_if(keeps & self._ask(f"{how} the {component}", place), reason)
        kept &= can_keep
        promises.capture(self.machine.memory, pointer, keeps, kept & may_capture(marks), is_sure=True)
        if self.op.type != VOID and not (kept & PROVENANCE and isinstance(self.op.type, PointerType)):
            promises.capture(self.machine.memory, pointer, keeps, kept - may_capture(marks))  # no result carries it
        if kept & PROVENANCE:
            self.memory.mark_captured(pointer, self.machine.path & keeps)
            if kept & may_capture(marks) != WHOLLY and (locals_in(pointer.block) or self.machine.world.restricted):
                self.machine.cannot_refute("a pointer that is captured in part is taken as wholly captured")

    def _leave_traces(self) -> None:
        """What the callee may leave changed, besides the memory of its arguments."""
        machine, [position] = self.machine, self.key
        memory = self.memory
        if Effect.WRITES_OTHER in self.possible:
            reachable, writes = memory.within_reach(self.is_tail_call), self._does(Effect.WRITES_OTHER)
            if Effect.WRITES_ERRNO not in self.possible:
                memory.errno()
                reachable = partial(_but_for_errno, reachable)
            self._change(writes, reachable, Effect.READS_OTHER)
            for local, is_held in memory.captured.items():
                if (is_dead := is_held & memory.dead.get(local, FALSE)) is not FALSE:
                    uses = self._ask("writes an escaped local", memory.share(memory.pointer(local)).block)
                    machine.undefined_if(writes & is_dead & uses, "may write a local that has escaped, and is dead")
        elif Effect.WRITES_ERRNO in self.possible:
            memory.set_errno(Overwrite(machine.path & self._does(Effect.WRITES_ERRNO), _is_errno, position))
        if Effect.SYNCHRONISES in self.possible and self.possible & WRITES - {Effect.WRITES_ERRNO}:
            machine.synchronise()
        if Effect.WRITES_INACCESSIBLE in self.possible:
            machine.scramble_environment(position)

    def _allocate(self, result: Lanes) -> None:
        """What an allocator returns counts as inaccessible memory, for each running call that may write that."""
        for frame in self.machine.frames:
            if Effect.WRITES_INACCESSIBLE not in frame.ruled_out and frame.ruled_out & OTHER_ACCESSES:
                frame.allocations += [
                    (self.machine.path & self._ask("allocates"), each.block)
                    for each in result
                    if isinstance(each, Pointer) and Effect.WRITES_INACCESSIBLE in self.possible
                ]

    def _sees_environment(self) -> bool:
        return self.is_inline or bool(self.possible & INACCESSIBLE_ACCESSES)

    def _end(self, call: str, values: Lanes) -> None:
        """The callee returns, unwinds or stays."""
        machine, stays, unwinds = self.machine, self._does(Effect.NEVER_RETURNS), self._does(Effect.UNWINDS)
        caught, unwinds = (FALSE, unwinds) if machine.caught is None else (unwinds & ~stays, FALSE)
        if not self.writes and (stays | unwinds) is not FALSE:
            machine.emit(call, values, False, None, when=stays | unwinds)
        misses_environment = machine.world.strict and not (self.writes and self._sees_environment())
        misses_memory = Effect.READS_OTHER not in self.possible or not self.writes or machine.world.restricted
        if unwinds is not FALSE and (misses_memory or misses_environment):
            # The caller's handler sees what the callee did not.
            machine.emit(UNWINDING, [], misses_environment, outlives_return, when=unwinds & ~stays)
        if stays is not FALSE and misses_environment:
            # Nothing can read the flags any more, but they stand for the traps that have been taken.
            machine.emit(STAYING, [], True, None, when=stays)
            if machine.choices.side == TARGET_CHOICE:
                is_reached = machine.path & stays & ~any_(each.condition for each in machine.behaviour.undefined)
                machine.doubt(is_reached, "only where a callee that cannot see the environment never returns")
        machine.stop_if(stays | unwinds)
        if caught is not FALSE:
            thrown = "exception" if self.writes else f"{self.label} exception"
            machine.throw(caught, machine.responses(thrown, EXCEPTION, *self.key))


def _is_errno(block: Term) -> Term:
    return equals(block, ERRNO_BLOCK)


def _but_for_errno(test: BlockTest, block: Term) -> Term:
    return test(block) & ~_is_errno(block)
