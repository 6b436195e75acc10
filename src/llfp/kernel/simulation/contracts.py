"""What the target's header and metadata promise. A simulation checks a few promises, and refuses all others."""

from collections.abc import Iterator, Sequence
from itertools import filterfalse, product

from llfp.errors import UnsupportedError
from llfp.ir.analysis.calls import excluded_behaviours
from llfp.ir.analysis.linkage import may_be_replaced
from llfp.ir.analysis.type_aliasing import are_apart, errno_type
from llfp.ir.attachments import loop_properties, parallel_groups
from llfp.ir.attributes import PROVENANCE, WHOLLY, declared_denormal_modes, is_true, may_capture
from llfp.ir.catalogue import attributes, headers, metadata
from llfp.ir.catalogue.effects import ACCESSES, AccessKind, Effect, Effects, MemoryKind, access, ruled_out
from llfp.ir.catalogue.treatment import Treatment
from llfp.ir.demangling import display_name
from llfp.ir.layout import layout_of
from llfp.ir.model import Attributes, Function, Instruction, Local
from llfp.ir.nodes import node_operands, node_string
from llfp.ir.types import POINTER, VOID, StructType
from llfp.kernel.contracts import symbols
from llfp.kernel.contracts.headers import module_differences
from llfp.kernel.contracts.inlining import lost_attributes
from llfp.kernel.licences.gains import gained_attributes
from llfp.kernel.simulation import memory
from llfp.kernel.simulation.decoding import ERRNO, REDUCTIONS, WRITES, Decoded, is_plain_type
from llfp.kernel.simulation.escapes import returns_fresh_memory
from llfp.kernel.simulation.extrema import EXTREMA, flushes_denormals
from llfp.kernel.simulation.hoisting import PEEK
from llfp.kernel.simulation.idioms import is_idiom
from llfp.kernel.simulation.initializing import Initialization
from llfp.kernel.simulation.inputs import is_constant
from llfp.kernel.simulation.lanes import Address, Bit, Lane, Root, UnprovedError
from llfp.kernel.simulation.machine import Machine
from llfp.kernel.simulation.state import Access, Duty, Location, Span, State
from llfp.kernel.simulation.strips import BOUNDED
from llfp.semantics.behaviour import Behaviour
from llfp.semantics.function_flags import implied_flags
from llfp.solver.polynomials import ZERO, Substitution, at_least, atom_of, unknown
from llfp.terms.term import TRUE

_BY_ACCESS, _BY_CAPTURE = {"readonly", "readnone", "writeonly"}, {"captures", "nocapture"}
_CHECKED = {*_BY_ACCESS, *_BY_CAPTURE, "initializes"}
_KEPT = {
    "noundef", "nofpclass", "noalias", "dereferenceable", "dereferenceable_or_null", "nonnull", "align", "range",
    "signext", "zeroext", "nofree", "byval", "sret", "writable", "dead_on_unwind", "dead_on_return",
}  # fmt: skip
_VISIBLE = [MemoryKind.OTHER, MemoryKind.ARGUMENT, MemoryKind.ERRNO]
_VERSIONING = "LVerDomain"
_ERRNO_SIZE = 4
_SCOPES_BY_ENTRY = "the alias scopes of a versioned loop are read as speaking of one entry to it"
_SPECULATED_TAG = "`!tbaa` on a speculated load is read as spoiling only the value that it loads"


def _of_parameters(source: Function, target: Function) -> Iterator[str]:
    for ours, theirs in zip(source.parameters, target.parameters, strict=True):
        yield from () if is_plain_type(ours.type, layout_of(source.module)) else [str(ours.type)]
        yield from (
            name for name in ours.attributes if attributes.PARAMETER[name] is Treatment.ABI and name not in _KEPT
        )
        for name, value in theirs.attributes.items():
            if not (name in _CHECKED or (name in _KEPT and ours.attributes.get(name) == value)):
                yield name
    yield from target.return_attributes.keys() - {"noundef", "nofpclass", "range", "signext", "zeroext", "noalias"}


def _inherited(function: Function, call: Instruction) -> Effects:
    """What a caller is kept from doing by way of this event, but for accesses through its arguments."""
    if not call.call or (call.callee_name or "").startswith("llvm."):
        return Effects()
    found = set(excluded_behaviours(function.module, call))
    for kind in AccessKind:  # other memory takes in a parameter that has escaped
        found.discard(access(kind, MemoryKind.ARGUMENT))
        found.update([access(kind, MemoryKind.ARGUMENT)] * (access(kind, MemoryKind.OTHER) in found))
    return Effects(found | ({Effect.RECURSES} if Effect.CALLS_BACK in found else set()))


def _of_callee(callee: Function, source: Function, target: Function) -> Iterator[str]:
    """One that is inlined in the source."""
    yield from lost_attributes(callee, target)
    if declared_denormal_modes(callee.attributes) != declared_denormal_modes(source.attributes):
        yield "denormal-fp-math"
    if ("strictfp" in callee.attributes) != ("strictfp" in source.attributes):
        yield "strictfp"
    if callee.trailer or may_be_replaced(callee.module, callee) or not implied_flags(callee) >= implied_flags(source):
        yield f"@{callee.name}"
    yield from (
        name
        for name in source.attributes
        if "fp-math" in name and is_true(source.attributes, name) > is_true(callee.attributes, name)
    )


class Contracts:
    def __init__(self, source: Machine, target: Machine, blank: tuple[Behaviour, Behaviour]) -> None:
        """`blank` are behaviours of the two sides in which nothing has run."""
        self._source, self._target = source, target
        self.initialization = Initialization(source.program.function, target.program.function)
        self.readings: dict[str, None] = {}
        """Where LangRef is silent or LLVM means less, what the proof has taken it to say."""
        if (strip := target.program.strip) and not strip.is_bounded:
            self.readings[BOUNDED] = None
        self._function, self._excluded = target.program.function, ruled_out(target.program.function.attributes)
        self.gains_memory_limits = bool(ACCESSES & self._excluded - ruled_out(source.program.function.attributes))
        if refused := next(self._refusals(blank), None):
            raise UnsupportedError(f"`{refused}`")
        every = [each for machine in (source, target) for each in machine.decoded.values()]
        self.sets_errno = any(each.effect == ERRNO for each in every)
        if self.sets_errno:
            source.errno = target.errno = self._errno_as_memory()
            source.may_be_errno, target.may_be_errno = self._is_hidden_from_calls, self._owe_no_errno
        stores = (each for each in target.decoded.values() if each.name in WRITES)
        self._speculated, self._written = set[Root](), set[Root]()
        self._stored_tags = {each.tag for each in stores if each.tag}

    def _refusals(self, blank: tuple[Behaviour, Behaviour]) -> Iterator[object]:
        source, target, program = self._source.program.function, self._function, self._target.program
        blank[0].trace.functions_run |= set(self._source.program.owners.values())
        ours, theirs = map(symbols.Reached, blank)
        yield from module_differences(source.module, target.module)
        # The result of another definition is left to its own proof.
        defined = target.name, *filter(target.module.defines, theirs.names)
        known = {("noalias", f"the result of {display_name(each)}") for each in defined}
        copies = (name for name in theirs.names if name in program.opaque and not target.module.defines(name))
        known |= {(field, display_name(each)) for each in copies for field in ("definition", "linkage")}
        yield from (e for e in symbols.symbol_differences(ours, theirs) if (e.change.name, e.place) not in known)
        if "noalias" in target.return_attributes.keys() - source.return_attributes:
            yield from () if returns_fresh_memory(program) else ["noalias"]
        yield from (each for side in (ours, theirs) for each in (*side.aliases, *symbols.left_to_the_linker(side)))
        yield from gained_attributes(source, [target])
        yield from _of_parameters(source, target)
        yield from (each for callee in ours.functions[1:] for each in _of_callee(callee, source, target))
        if (
            source.trailer
            or source.variadic
            or (target.linkage not in headers.EXACT_LINKAGES and _gains(source, target))
        ):
            yield "linkage"
        for name in {*source.attributes, *target.attributes}:
            is_changed = source.attributes.get(name) != target.attributes.get(name)
            may_vary = "denormal" in name and program.events and "dynamic" in str(source.attributes.get(name))
            if (
                may_vary
                or name in ("naked", "null_pointer_is_valid", "noreturn", "speculatable", "nocreateundeforpoison")
                or ("denormal" in name and is_changed)
            ):
                yield name
        if ("strictfp" in source.attributes) != ("strictfp" in target.attributes):
            yield "strictfp"
        if flushes_denormals(source):  # which values an extremum flushes depends on its order
            yield from (each.name for each in self._target.decoded.values() if REDUCTIONS.get(each.name) in EXTREMA)
        for each in program.instructions():
            names = (name for name, _ in loop_properties(target.module, each))
            yield from (name for name in names if metadata.LOOP[name] not in (Treatment.INERT, Treatment.MODELLED))
        for loop in program.loops.values():
            if parallel_groups(target.module, loop, surely=False) and (loop.children or program.has_events(loop)):
                yield "llvm.loop.parallel_accesses"
        gained = self._excluded - ruled_out(source.attributes)
        for call in filterfalse(is_idiom, (each.instructions[0] for each in program.events)):
            yield from gained - _inherited(target, call)
        if Effect.WRITES_ERRNO in self._excluded and any(
            each.effect == ERRNO for each in self._target.decoded.values()
        ):
            yield "errnomem"
        if "strictfp" in target.attributes and {Effect.READS_INACCESSIBLE, Effect.WRITES_INACCESSIBLE} & gained:
            yield "inaccessiblemem"

    def may_promise_to_end(self) -> bool:
        return Effect.NEVER_RETURNS in self._excluded

    def check_observed(self) -> None:
        """At the end: the target shows no more of a pointer than the source does, which may be what it rules out."""
        if any(shown & PROVENANCE and self.initialization.is_promised(e) for e, shown in self._target.observed.items()):
            raise UnprovedError("the target makes an integer of a pointer that it promises to initialize")
        for root, shown in self._source.observed.items():
            if shown & PROVENANCE:
                self.check_escapes([Address(root)])
            elif root.parameter is not None:
                before, after = (
                    may_capture(each.program.function.parameters[root.parameter].attributes)
                    for each in (self._source, self._target)
                )
                if not shown & before <= after:
                    raise UnprovedError("the target promises more of a pointer that it compares")

    def check_escapes(self, passed_on: list[Lane], callee: Attributes | None = None) -> None:
        """A `callee` that cannot keep a pointer may make the same promises of it in turn."""
        shown = may_capture(callee) | may_capture(callee, by_returning=True) if callee else WHOLLY
        marks = callee if callee and not (shown & PROVENANCE or "byval" in callee) else {}
        kept = {"initializes", *(_BY_ACCESS if "readnone" in marks else marks.keys() & _BY_ACCESS)}
        for place in (each.root.parameter for each in passed_on if isinstance(each, Address)):
            if place is not None:
                before, after = (e.program.function.parameters[place].attributes for e in (self._source, self._target))
                implied = kept | (_BY_CAPTURE if shown <= may_capture(after) else set())
                if not all(name in implied or before.get(name) == value for name, value in after.items()):
                    raise UnprovedError("the target promises more of a pointer that it passes on")

    def check_accesses(self, state: State) -> None:
        for each in state.target.accesses[state.checked :]:
            self.check_attributes(each.location.root, each.writes)
            self.initialization.access(state, each)
            self.check_escapes([each.lane] * each.writes)
        if not all(map(self._may_be_new, memory.uncovered(state))) or memory.uses_spoiled_value(state):
            raise UnprovedError("the target makes an access that the source may not")
        self._check_scopes(state)

    def check_speculation(self, may_pass_pointers: bool) -> None:
        """At the end: a load that the source lacks breaks `noalias` if another pointer, or a call, may write there."""
        pairs = ((a, b) for a in self._speculated for b in self._written if a is not b)
        may_escape = (may_pass_pointers or self.sets_errno) and any(
            "noalias" in each.attributes for each in self._function.parameters
        )
        if (self._speculated and may_escape) or any(e.is_restricted > e.is_local for pair in pairs for e in pair):
            raise UnprovedError("a load that the source lacks may break `noalias`")

    def check_attributes(self, root: Root, writes: bool) -> None:
        """Of an access of the target."""
        kind = AccessKind.WRITE if writes else AccessKind.READ
        self._written.update([root] * writes)
        if (root.is_local and root.parameter is None) or (not writes and is_constant(self._function.module, root.name)):
            return
        if root.parameter is None:
            # A pointer from memory or from a call may be based on any parameter that has escaped.
            places = [MemoryKind.OTHER] if root.name not in ("", "errno") else _VISIBLE
            is_banned = any(access(kind, each) in self._excluded for each in places)
        else:
            marks = self._function.parameters[root.parameter].attributes
            is_banned = not marks.keys().isdisjoint(("readnone", "readonly" if writes else "writeonly"))
            # The source makes each store too, and is then as undefined.
            kept = self._source.program.function.parameters[root.parameter].attributes
            is_banned &= not writes or kept.keys().isdisjoint(("readnone", "readonly"))
            is_banned |= access(kind, MemoryKind.ARGUMENT) in self._excluded
        if is_banned:
            raise UnprovedError("the target makes an access that its attributes rule out")

    def _errno_as_memory(self) -> Access | None:
        """Only where the source accesses a lone `int`, since the target must then keep each library call in place."""
        source, module = self._source, self._source.program.function.module
        kind, ops = errno_type(module), source.decoded.values()
        is_hoisted = any(each.name == PEEK and not are_apart(each.kind, kind) for each in ops)
        if is_hoisted or self._target.program.strip or "errno" in module.globals:
            return None
        pointers = (each.operands[each.name in WRITES] for each in ops if kind and each.kind == kind)
        steps = (source.program.definitions.get(each.name) for each in pointers if isinstance(each, Local))
        if all(each and (each.opcode == "alloca" or isinstance(each.element_type, StructType)) for each in steps):
            return None
        location = Location(Root(source.layout, POINTER, "errno"), ZERO, VOID, _ERRNO_SIZE)
        return Access(location, TRUE, Decoded(ERRNO, [], frozenset(), kind=kind), Bit(TRUE), writes=True)

    def _is_hidden_from_calls(self, state: State, made: Access) -> bool:
        """Whether it may be of `errno`, and would not see what a library call does to that."""
        return (state.looks_ahead or not self._source.errno) and self.may_be_errno(state, made)

    def _owe_no_errno(self, state: State, made: Access) -> bool:
        """The source has yet to show how large the object of the target's access is."""
        if state.looks_ahead:
            return self.may_be_errno(state, made)
        if self._is_hidden_from_calls(state, made):
            root = made.location.root
            is_large = at_least(root.capacity - root.start, _ERRNO_SIZE + 1)
            state.duties.append(Duty(made.guard, is_large, "an access may be of `errno`"))
        return False

    def may_be_errno(self, state: State, made: Access) -> bool:
        root, module = made.location.root, self._source.program.function.module
        is_other = root.is_restricted or (root.name and root.name != "errno") or made.location.size > _ERRNO_SIZE
        if is_other or are_apart(made.made_by.kind, errno_type(module)):
            return False
        # What is in a larger object is not `errno`.
        return state.looks_ahead or not state.facts.holds(at_least(root.capacity - root.start, _ERRNO_SIZE + 1))

    def _may_be_new(self, made: Access) -> bool:
        """A load that the source lacks must break no promise, but for `!tbaa`, which only spoils its value."""
        if made.writes or made.lap:
            return False
        self._speculated.add(made.location.root)
        if (tag := made.made_by.tag) is None:
            return True
        self.readings[_SPECULATED_TAG] = None
        return not (tag.is_constant or any(map(tag.is_apart_from, self._stored_tags)))

    def _check_scopes(self, state: State) -> None:
        """Accesses that scopes keep apart never overlap, in any two iterations of an innermost loop."""
        joined: dict[object, Span] = {}
        for span in state.spans:
            key = span.scopes, span.root, span.offset.linear, span.writes
            other = joined.setdefault(key, span)
            low = min(span.offset.constant, other.offset.constant)
            high = max(span.offset.constant + span.size, other.offset.constant + other.size)
            joined[key] = span._replace(offset=span.offset.linear.plus(low), size=high - low)
        state.spans, spans = [], list(joined.values())
        state.checked_spans += tuple(spans)
        state.earlier_spans += tuple(self._in_any_iteration(state, each) for each in spans)
        self._keep_apart(state, spans, state.earlier_spans)

    def check_other_ways(self, returning: list[State], leaving: list[State]) -> None:
        """Any path through a loop may follow one that has gone round."""
        earlier = dict.fromkeys(span for each in returning for span in each.earlier_spans)
        for state in (*returning, *leaving):
            others = tuple(each for each in earlier if each not in state.earlier_spans)
            self._keep_apart(state, state.checked_spans, others)
            state.earlier_spans += others

    def _keep_apart(self, state: State, spans: Sequence[Span], others: Sequence[Span]) -> None:
        for a, b in product(spans, others):
            if not ((a.writes or b.writes) and (_excludes(a, b) or _excludes(b, a))) or a.root.is_apart_from(b.root):
                continue
            if not state.facts.holds(~(b.exists & memory.overlap(state, a, b))):
                raise UnprovedError("accesses that the target's scopes keep apart may overlap")

    def _in_any_iteration(self, state: State, span: Span) -> Span:
        module, program = self._function.module, self._target.program
        domains = {each.domain for sets in span.scopes for listed in sets for each in listed}
        is_of_a_version = all(_VERSIONING in map(node_string, node_operands(module, each)) for each in domains)
        if program.events or any(each.children for each in program.loops.values()):
            if not is_of_a_version:
                raise UnprovedError("the target has scopes around a nest or a call")
            self.readings[_SCOPES_BY_ENTRY] = None
        if not state.iteration:
            return span
        counter = atom_of(state.iteration.counter)
        if not state.iteration.is_over((span.root.address + span.offset).linear.unknowns):
            raise UnprovedError("a scoped access is at a place that does not follow the counter")
        varying = counter, *(each for each, _ in self._target.lane.linear.items)
        exists, another = state.iteration.invariant, Substitution({e: unknown(e.low, e.high) for e in varying})
        if state.facts.is_likely_proved(
            goes_on := Substitution({counter: state.iteration.counter + 1}).condition(exists)
        ):
            exists &= goes_on  # the last iteration may leave before it comes here
        return span._replace(offset=another(span.offset), exists=another.condition(exists))


def _gains(source: Function, target: Function) -> bool:
    ours, theirs = (
        [each.attributes, each.return_attributes, *(p.attributes for p in each.parameters)] for each in (source, target)
    )
    return ours != theirs


def _excludes(a: Span, b: Span) -> bool:
    return any(inside and inside <= outside for (inside, _), (_, outside) in product(a.scopes, b.scopes))
