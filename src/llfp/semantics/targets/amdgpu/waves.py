"""What one lane of a wave sees of the others, and the numbers that tell lanes apart.

The model runs one lane. A value's terms say how any lane that gets to it computes it, so its value in another lane is
the same terms on that lane's inputs, which are unknown functions of the lane's number. A counterexample must be a wave
whose lanes all have the same inputs, since one lane does not know what the others have been promised.
"""

from llfp.errors import UnsupportedError
from llfp.ir.analysis.cfg import natural_loops
from llfp.ir.analysis.reachability import reachable
from llfp.ir.model import Instruction, Keyword, Local, Scalar
from llfp.ir.opcodes import shape
from llfp.ir.types import I1, FloatType, IntType, scalar_of
from llfp.semantics.float import arithmetic
from llfp.semantics.instructions import integers
from llfp.semantics.operation import Definitions, Operation
from llfp.semantics.state.choices import ANY_VALUE
from llfp.semantics.state.values import Float, Int, Lane, Lanes
from llfp.semantics.targets.flags import flagged
from llfp.semantics.targets.launch import register
from llfp.terms.bits import eq, extract, ite, resize
from llfp.terms.rewriting import rebuild
from llfp.terms.term import CHOICE, FALSE, UNDEF, Term, constant, walk

DEFINITIONS = Definitions()
_I32, _LANE_WIDTH = IntType(32), 6
DIFFER, _IN_LANE, _WORK_ITEM, _WORK_GROUP = "lanes differ", " in lane", "amdgcn.workitem.id", "amdgcn.workgroup.id"
_OWN_CHOICES = "each lane of a wave makes its own choice for `undef` or `freeze`"
_WAVE = "wave "
_UNIFORM = (DIFFER, _WORK_GROUP, "libm ")
"""How the unknowns begin that are the same in every lane."""
_CHOICES_OF_HARDWARE = ("nan-", "zero-sign", "flush", "fuse", "signalling", "estimate")
_ICMP_PREDICATES = dict(enumerate(("eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"), 32))
_PREDICATES = {"amdgcn.icmp": _ICMP_PREDICATES, "amdgcn.fcmp": dict(enumerate(arithmetic.FCMP_PREDICATES))}


def has_its_types(op: Operation) -> bool:
    types = [each.type for each in op.written]
    if op.name.startswith((_WORK_ITEM, _WORK_GROUP)):
        return op.type == _I32 and not types
    if op.name not in ("amdgcn.ballot", *_PREDICATES):
        is_plain = isinstance(scalar_of(op.type), IntType | FloatType)
        return is_plain and types == [op.type, *[_I32] * (op.name == "amdgcn.readlane")]
    if op.type not in (_I32, IntType(64)):
        return False
    if op.name == "amdgcn.ballot":
        return types == [I1]
    if len(types) != 3 or types != [types[0], types[0], _I32] or shape(types[0]):
        return False
    is_predicate = isinstance(code := op.written[2], Scalar) and code.bits in _PREDICATES[op.name]
    return is_predicate and isinstance(types[0], FloatType if op.name == "amdgcn.fcmp" else IntType)


def is_uniform(unknown: Term, wave: str = _WAVE) -> bool:
    """Whether it is the same in all lanes of a wave, given that its arguments are."""
    name = unknown.data.name
    return bool(name.startswith((wave, *_UNIFORM)) or _IN_LANE in name or unknown.data.role == "mode")


def is_chosen_alike(choice: Term) -> bool:
    """Whether the hardware makes it, once for all lanes."""
    return bool(choice.data.role.startswith(_CHOICES_OF_HARDWARE)) and not choice.depends & UNDEF


def _identity(term: Term) -> str:
    """A name for a term. Two conditions that have the same one hold in the same lanes, which equal values need not."""
    return str(term.order[1] if term.value is None else bool(term.value))


def _token(op: Operation) -> str:
    """Which convergence token the call is tied to, if any."""
    assert op.instruction.call
    makers = [each for each in op.function.instructions() if ".convergence." in (each.callee_name or "")]
    for _, values in op.instruction.call.bundles:
        for place, maker in enumerate(makers):
            if [maker.name] == [each.name for each in values if isinstance(each, Local)]:
                return f"{maker.callee_name} {place} {_block_of(op, maker)}"
        raise UnsupportedError("a convergence token that no intrinsic makes")
    return ""


def _block_of(op: Operation, instruction: Instruction) -> int:
    blocks = op.machine.world.order_of(op.function)
    return next((place for place, block in enumerate(blocks) if instruction in block.instructions), -1)


def _operands(lane: Lane) -> tuple[Lane, ...]:
    return lane.origin.operands if isinstance(lane, Float) and lane.origin else ()


class _Wave:
    """The lanes that make a call together: those that come to the same block on the same condition."""

    def __init__(self, op: Operation) -> None:
        machine = self.machine = op.machine
        self.world = machine.world
        if self.world.program_start:
            self.name, self.differ = "", FALSE
            return
        loops = natural_loops(op.function)
        in_loop = any(op.instruction in block.instructions for each in loops.loops for block in each.blocks)
        if machine.callers or in_loop or loops.irreducible:
            machine.cannot_prove(f"which lanes take part in `@llvm.{op.name}` is not modelled in a loop or a callee")
        written = (value for each in op.function.instructions() for value in each.operands)
        if any(isinstance(each, Keyword) and each.word == "undef" for each in written):
            machine.cannot_refute(_OWN_CHOICES)  # a run may have put one value in its place
        count = machine.event_count
        parts = _identity(machine.path & machine.running), count.value if count.value is not None else _identity(count)
        self.name = f"{_WAVE}{parts} {_block_of(op, op.instruction)} {_token(op)}:"
        self.differ = self.world.response(DIFFER, 1, role="rare")
        machine.doubt(self.differ, "only where the lanes of a wave have different inputs")

    def unknown(self, what: str, width: int, *args: Term) -> Term:
        """Something on which all these lanes agree."""
        return constant(width, 0) if self.differ is FALSE else self.world.response(self.name + what, width, *args)

    def note_differences(self, terms: list[Term]) -> None:
        """What tells lanes apart even where their inputs are the same."""
        for each in (each for each in walk([self.machine.path, *terms]) if each.op == "var"):
            if each.data.name.startswith(_WORK_ITEM):
                self.machine.cannot_refute("the lanes of a wave have different work-item ids")
            elif each.depends & CHOICE and (each.depends & UNDEF or each.data.role == ANY_VALUE):
                self.machine.cannot_refute(_OWN_CHOICES)

    def _share(self, choice: Term) -> None:
        """An instruction makes one choice for all lanes, so the other lane's is this one's."""
        if is_chosen_alike(choice):
            self.machine.choices.of_a_wave.add(choice)
        elif not choice.depends & UNDEF:
            self.machine.cannot_prove("a value that is read from another lane depends on a choice that lane makes")

    def terms_in(self, lane: Term, terms: list[Term]) -> list[Term]:
        """Their values in another lane."""
        self.note_differences(terms)
        if self.differ is FALSE:
            return terms
        moved: dict[Term, Term] = {}
        for term in walk(terms):
            args = [moved[each] for each in term.args]
            if term.op == "var" and term.depends & CHOICE:
                self._share(term)
                moved[term] = term
                continue
            moved[term] = own = rebuild(term, args)
            if term.op in ("var", "apply"):
                name, role = term.data.name, term.data.role
                if not is_uniform(term, self.name):
                    other = self.world.response(name + _IN_LANE, term.sort, lane, *args, role=role, f=term.data.format)
                    moved[term] = ite(self.differ, other, own)
        return [moved[each] for each in terms]

    def value_in(self, lane: Term, value: Lanes) -> Lanes:
        """The floats keep their origins, since a rewrite flag goes with the operation that another lane did."""
        made = reachable(value, _operands)
        moved = iter(self.terms_in(lane, [term for each in made for term in each.terms()]))
        copies = {each: each.with_terms([next(moved) for _ in each.terms()]) for each in made}
        for old, new in copies.items():
            if isinstance(old, Float) and isinstance(new, Float) and old.origin:
                new.origin = old.origin._replace(operands=tuple(copies[each] for each in old.origin.operands))
        return [copies[each] for each in value]

    @property
    def first(self) -> Term:
        return self.unknown("first", _LANE_WIDTH)

    def lacks(self, lane: Term) -> Term:
        """Whether a lane does not take part, so that it has never computed the operand."""
        return self.differ & self.unknown("lacks", 1, lane)


def _read(op: Operation, wave: _Wave, lane: Term, value: Lanes, poison: Term = FALSE) -> Lanes:
    return [flagged(op, each).poisoned(poison) for each in wave.value_in(lane, value)]


@DEFINITIONS.whole("amdgcn.readfirstlane")
def read_first_lane(op: Operation, value: Lanes) -> Lanes:
    wave = _Wave(op)
    return _read(op, wave, wave.first, value)


@DEFINITIONS.whole("amdgcn.readlane")
def read_lane(op: Operation, value: Lanes, index: Lanes) -> Lanes:
    """All lanes must name the same one."""
    wave, own = _Wave(op), resize(op.machine.bits_of(index[0]), _LANE_WIDTH)
    lane, poison = wave.terms_in(wave.first, [own, index[0].poison])
    op.machine.doubt(op.machine.path & extract(own, 5, 1), "only where a wave has more than 32 lanes")
    return _read(op, wave, lane, value, index[0].poison | poison | ~eq(lane, own) | wave.lacks(lane))


@DEFINITIONS.whole("amdgcn.permlane64")
def swap_halves(op: Operation, value: Lanes) -> Lanes:
    """Each lane reads its partner in the other half of the wave, or itself in a wave of 32."""
    wave = _Wave(op)
    partner = wave.first if wave.differ is FALSE else wave.world.response("partner lane", _LANE_WIDTH)
    return _read(op, wave, partner, value, wave.lacks(partner))


def _ballot(op: Operation, vote: Lane) -> Lanes:
    """A bit for each lane that takes part and votes yes. Where the lanes do not differ, there are 32."""
    wave, yes = _Wave(op), op.machine.bits_of(vote)
    wave.note_differences([yes, vote.poison])
    nobody, everybody = constant(64, 0), wave.unknown("lanes", 64)
    if yes.value is None:
        mask = everybody & wave.unknown(f"votes {_identity(yes)}", 64)
    else:
        mask = everybody if yes.value else nobody
    poison = vote.poison
    if poison.value is None:
        poison |= wave.differ & wave.unknown(f"poison {_identity(poison)}", 1)
    mask = ite(wave.differ, mask, ite(yes, constant(64, (1 << 32) - 1), nobody))
    return [Int(resize(mask, op.width), poison)]


@DEFINITIONS.whole("amdgcn.ballot")
def ballot(op: Operation, vote: Lanes) -> Lanes:
    return _ballot(op, vote[0])


@DEFINITIONS.whole(*_PREDICATES)
def compare_lanes(op: Operation, x: Lanes, y: Lanes, code: Lanes) -> Lanes:
    op.predicate = _PREDICATES[op.name][op.immediate(code[0])]
    if isinstance(x[0], Float):
        return _ballot(op, arithmetic.DEFINITIONS["fcmp"](op, x, y)[0])
    a, b = op.machine.bits_of(x[0]), op.machine.bits_of(y[0])
    holds = integers.compare(op.predicate, a, b)
    if a.op == "sext" and a.args[0].sort == 1:  # the vote must be the very term of the condition
        holds = ite(a.args[0], *(integers.compare(op.predicate, constant(a.sort, each), b) for each in (-1, 0)))
    return _ballot(op, Int(holds, x[0].poison | y[0].poison))


@DEFINITIONS.whole(*(f"{kind}.{axis}" for kind in (_WORK_ITEM, _WORK_GROUP) for axis in "xyz"))
def identifier(op: Operation) -> Lanes:
    denial = '"amdgpu-no-{}"'.format(op.name.removeprefix("amdgcn.").replace(".", "-"))
    if any(denial in each.function.attributes for each in op.machine.frames):
        op.machine.only_as_the_source(f"calls `@llvm.{op.name}` in spite of `{denial}`")
    return [Int(register(op, op.name, 0, 1023 if op.name.startswith(_WORK_ITEM) else (1 << 32) - 1))]
