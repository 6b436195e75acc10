"""The floats of one lane as a small pair of functions, which the rest of the kernel proves once for all lanes."""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence

from llfp.ir.analysis.operations import OPCODES
from llfp.ir.analysis.reachability import reachable
from llfp.ir.model import Function, Scalar
from llfp.ir.opcodes import FLOAT_BINARY
from llfp.ir.reader.module import parse
from llfp.ir.spelling import print_attributes, print_flags, print_value
from llfp.ir.types import FloatType, Type
from llfp.kernel.simulation import extrema
from llfp.kernel.simulation.arithmetic import NO_FLAGS, Flags
from llfp.kernel.simulation.lanes import CONSTANT, LEAF, POISON, REGROUPED, Bit, Expression, Integer, Operator
from llfp.kernel.simulation.operations import MOVE_BITS
from llfp.kernel.simulation.respelling import FLAGS_COVER_OPERANDS, bits_of, orders, other_forms
from llfp.kernel.simulation.state import Pair, State
from llfp.semantics.state.values import has_several_encodings
from llfp.solver.facts import Facts
from llfp.terms.term import FALSE, TRUE, Term

Prove = Callable[[Function, Function, bool], tuple[str, ...] | None]
"""The provisos of a proof that the second refines the first, if there is one. With True, arguments may be undef."""
Outputs = Sequence[tuple[Expression, Expression]]
Replacements = dict[Expression, Expression]
_MOST_NODES, _FEW = 200, 6
_ASSUME = "call void @llvm.assume(i1 %%a%d)"
_CANONICAL = "it is right if each `x86_fp80` is canonical"
_CASTS = ("fptrunc", "fpext", "fptosi", "fptoui", "sitofp", "uitofp", "bitcast")


class _Writer:
    """The text of both functions. Equal texts are one lemma, so names follow the order of first use."""

    def __init__(self, facts: Facts, proved: Replacements, same: Replacements) -> None:
        self._facts, self._proved, self._same = facts, proved, same
        self._made: dict[Expression, Expression] = {}
        self.inputs: dict[Expression, str] = {}
        self.declarations: dict[str, None] = {}

    def plain(self, node: Expression, is_source: bool) -> Expression:
        """Past the selects that are decided here."""
        while True:
            node = self._proved.get(node, node) if is_source else node
            node = self._same.get(node, node)
            if isinstance(node.integer, Integer) and node.name == LEAF:
                return self._known(node, node.integer)
            test = node.args[0].integer if node.name == "select" else None
            if not isinstance(test, Bit) or self._facts.simplified(node.args[0].poison) is not FALSE:
                return node
            if (holds := self._facts.simplified(test.holds)).value is None:
                return node
            chosen = node.args[1 if holds is TRUE else 2]
            if node.flags:
                flagged = self._made.setdefault(node, Expression(Operator("phi", node.type), (chosen,), node.flags))
                flagged.is_own = node.is_own
                return flagged
            node = chosen

    def _known(self, node: Expression, integer: Integer) -> Expression:
        """A constant if it has one value here, as a count has on the way out of its loop."""
        low, high = self._facts.bounds(self._facts.solved(integer.value))
        if low != high or self._facts.simplified(node.poison) is not FALSE:
            return node
        return self._made.setdefault(node, _constant(node.type, low % (1 << integer.width)))

    def below(
        self, roots: Iterable[Expression], is_source: bool, opens: Callable[[Expression], bool]
    ) -> list[Expression]:
        def operands(node: Expression) -> list[Expression]:
            return [self.plain(each, is_source) for each in node.args] if opens(node) else []

        return list(reachable((self.plain(each, is_source) for each in roots), operands))

    def body(
        self,
        results: Sequence[Expression],
        dead: Sequence[Expression],
        is_source: bool,
        opens: Callable[[Expression], bool],
        assumed: Sequence[tuple[Expression, bool]] = (),
    ) -> str:
        names, lines = dict[Expression, str](), list[str]()

        def name_of(node: Expression) -> str:
            if (node := self.plain(node, is_source)).name in (CONSTANT, POISON):
                return "poison" if node.name == POISON else print_value(Scalar(node.type, int(node.operator.detail)))
            if not (node.args and opens(node)) or _is_opaque(node):
                return self.inputs.setdefault(node, f"%x{len(self.inputs)}")
            if node not in names:
                text = self._instruction(node, list(map(name_of, node.args)))
                names[node] = f"%v{len(names)}"
                lines.append(f"{names[node]} = {text}")
            return names[node]

        type_, whole = _result_type(results), "poison"
        for place, each in enumerate(results):
            value = name_of(each)
            if len(results) > 1:
                lines.append(f"%r{place} = insertvalue {type_} {whole}, {each.type} {value}, {place}")
            whole = f"%r{place}" if len(results) > 1 else value
        list(map(name_of, dead))
        for place, (test, holds) in enumerate(assumed):
            made = self._instruction(test, [self.inputs.get(each) or name_of(each) for each in test.args])
            lines[:0] = f"%t{place} = {made}", f"%a{place} = icmp eq i1 %t{place}, {int(holds)}", _ASSUME % place
        return "\n".join([*lines, f"ret {type_} {whole}" if results else "ret void"])

    def _instruction(self, node: Expression, args: list[str]) -> str:
        name, type_, detail, _ = node.operator
        flags = print_flags(frozenset(each for each in node.flags if " " not in each))
        typed = [f"{each.type} {arg}" for each, arg in zip(node.args, args, strict=True)]
        if name == "phi":
            return f"select {flags} i1 true, {typed[0]}, {typed[0]}"
        if name in _CASTS:
            return f"{name} {flags} {typed[0]} to {type_}"
        if name in FLOAT_BINARY or name == "fcmp":
            return f"{name} {flags} {detail} {typed[0]}, {args[1]}"
        if name in OPCODES or name in ("select", "freeze"):
            return f"{name} {flags} {', '.join(typed)}"

        def classes(place: int) -> str:
            words = sorted(each.split()[2] for each in node.flags if each.startswith(f"nofpclass {place} "))
            return f"nofpclass({' '.join(words)})" if words else ""

        given = ", ".join(f"{each.type} {classes(place)} {args[place]}" for place, each in enumerate(node.args))
        if not name.startswith("@"):
            return f"call {flags} {classes(-1)} {type_} @llvm.{name}({given}{detail and ', '}{detail})"
        self.declarations[f"declare {type_} {name}({', '.join(str(each.type) for each in node.args)})"] = None
        return f"call {flags} {classes(-1)} {type_} {name}({given}) {detail if node.is_own else 'memory(none)'}"


def _is_opaque(node: Expression) -> bool:
    """Integer arithmetic, or one of several results, which both sides must then share."""
    return node.operator.field is not None or all(each.integer for each in (node, *node.args))


def _chooses(node: Expression) -> bool:
    return bool(node.args) and not (node.is_determined or _is_opaque(node))


def _shows_an_encoding(writer: _Writer, results: Sequence[Expression], is_source: bool) -> bool:
    """Whether the bits of an x87 input may come out. A lemma has only canonical ones, and arithmetic reads any other
    as one of those."""
    moved = writer.below(results, is_source, lambda node: node.name in (*MOVE_BITS, "freeze"))
    inputs = (each.type for each in moved if each in writer.inputs and each.name not in FLOAT_BINARY)
    return any(isinstance(each, FloatType) and has_several_encodings(each.format) for each in inputs)


def _constant(type_: Type, bits: int) -> Expression:
    return Expression(Operator(CONSTANT, type_, str(bits)))


def _is_the_sources(writer: _Writer, outputs: Outputs) -> Callable[[Expression], bool]:
    """Its own operations, and those without a choice that the target does not use."""
    theirs = set(writer.below((each for _, each in outputs), False, lambda _: True))
    return lambda node: node.is_own or (node.name in MOVE_BITS and node.is_determined and node not in theirs)


def _is_never_negative(node: Expression, depth: int = _FEW) -> bool:
    """It may be -0.0 or a NaN. A rewrite may change that."""
    if node.name == CONSTANT:
        return isinstance(node.type, FloatType) and not (bits_of(node) or 0) & node.type.format.sign_bit
    if node.name == "fabs" or not depth or "reassoc" in node.flags:
        return node.name == "fabs"
    is_square = node.name in ("fmul", "fmuladd") and node.args[0] is node.args[1]
    rest = node.args[2 if is_square else node.name == "select" :]
    return node.name in ("fadd", "fmul", "fmuladd", "select") and all(_is_never_negative(e, depth - 1) for e in rest)


def _outcomes(facts: Facts, comparisons: Iterable[Expression]) -> Iterator[tuple[Expression, bool]]:
    for each in comparisons:
        assert isinstance(each.integer, Bit)
        if (holds := facts.simplified(each.integer.holds)).value is not None and facts.simplified(each.poison) is FALSE:
            yield each, holds is TRUE


def _is_of(test: Expression, inputs: Container[Expression]) -> bool:
    return any(e in inputs for e in test.args) and all(e in inputs or e.name == CONSTANT for e in test.args)


def _result_type(results: Sequence[Expression]) -> str:
    types = [str(each.type) for each in results]
    return "void" if not types else types[0] if len(types) == 1 else f"{{{', '.join(types)}}}"


class Lemmas:
    def __init__(self, source: Function, prove: Prove) -> None:
        self._source, self._prove, self.flushes = source, prove, extrema.flushes_denormals(source)
        self._known: dict[str, tuple[str, ...] | None] = {}
        self.classes: dict[Expression, str] = {}
        """The `nofpclass` of the source's parameters."""
        self.provisos: dict[str, None] = {}
        self.may_be_undef = False
        """Whether there are locals, which hold undef until they are written."""
        self.may_assume_canonical = False
        """C gives no meaning to an x87 float that is not, so a compilation may leave those out, and say so."""

    def is_reordered(self, state: State, pair: Pair) -> bool:
        """Whether it is one minimum or maximum in two orders."""
        plain = _Writer(state.facts, state.proved, state.same).plain
        return not self.flushes and extrema.is_reordered(state, pair, plain)

    def open_tests(
        self, facts: Facts, proved: Replacements, same: Replacements, outputs: Outputs
    ) -> tuple[list[Term], list[Term]]:
        """Those of the selects that only the source has, and of those that only the target has."""
        writer = _Writer(facts, proved, same)
        outputs = [(a, b) for a, b in outputs if writer.plain(a, True) is not writer.plain(b, False)]
        ours = writer.below((a for a, _ in outputs), True, opens := _is_the_sources(writer, outputs))
        shared = {each for each in ours if not opens(each)}
        theirs = writer.below((b for _, b in outputs), False, lambda node: node not in shared)

        def tests(nodes: Iterable[Expression]) -> list[Term]:
            bits = (e.args[0].integer for e in nodes if e.name == "select" and not e.args[0].is_own)
            defined = (each for each in bits if isinstance(each, Bit) and facts.simplified(each.poison) is FALSE)
            return [test for each in defined if (test := facts.simplified(each.holds)).value is None]

        roots = {writer.plain(a, True) for a, _ in outputs}
        return tests(e for e in ours if opens(e) or e in roots), tests(e for e in theirs if e not in shared)

    def holds(
        self,
        facts: Facts,
        proved: Replacements,
        same: Replacements,
        outputs: Outputs,
        calls: Sequence[Expression] = (),
        comparisons: Iterable[Expression] = (),
    ) -> bool:
        """Whether each second value refines the first, all with the same choices of the source, and whether those
        calls of the source then leave `errno` alone. What the facts say of the target's `comparisons` may be used."""
        writer = _Writer(facts, proved, same)
        ours = [*(each for each, _ in outputs), *calls]
        taken = dict[Expression, Expression]()
        if not calls and all(self._is_followed(writer, a, b, taken) for a, b in outputs):
            return True
        # First with what the sides share as inputs. If that is opened up, the source must keep to the target's choices.
        opens = _is_the_sources(writer, outputs)
        shared = [each for each in writer.below(ours, True, opens) if each.args and not opens(each)]
        is_worth_trying = len(outputs) > 1 or not any(a in shared for a, _ in outputs)
        known = [] if self.may_be_undef else list(_outcomes(facts, comparisons))

        def attempt(writer: _Writer, outputs: Outputs, closed: Container[Expression]) -> bool:
            if self._holds(writer, outputs, calls, lambda node: node not in closed):
                return True
            # Only of inputs, since the source might choose so as to break any other assumption.
            assumed = [each for each in known if _is_of(each[0], writer.inputs)]
            return bool(assumed) and self._holds(writer, outputs, calls, lambda node: node not in closed, assumed)

        if is_worth_trying and attempt(writer, outputs, shared):
            return True
        every = writer.below(shared, True, lambda _: True)
        deep = {each for each in every if each.args and each not in shared}
        for closed in (deep, set[Expression]())[len(deep) < _FEW :] if shared else ():
            kept = [(each, each) for each in every if _chooses(each) and each not in closed]
            if attempt(_Writer(facts, proved, same), [*outputs, *kept], closed):
                return True
        return False

    def _is_followed(
        self, writer: _Writer, ours: Expression, theirs: Expression, taken: Replacements, flags: Flags = NO_FLAGS
    ) -> bool:
        """Whether they are the same operations, so that the source can make the target's choices in each.

        The operation that uses the source's value has these `flags`."""
        if (ours := writer.plain(ours, True)) is (theirs := writer.plain(theirs, False)):
            return True
        if theirs.name == "phi" and theirs.flags <= flags:
            return self._is_followed(writer, ours, theirs.args[0], taken, flags)
        if ours.name == CONSTANT:
            return ours.operator == theirs.operator
        if ours in taken:
            return taken[ours] is theirs
        if ours.name == "phi" and (ours.is_own or ours.is_determined) and theirs.name != "phi":  # it changes nothing
            taken[ours] = theirs
            return self._is_followed(writer, ours.args[0], theirs, taken)
        is_pure = ours.args and not ours.name.startswith(("@", "experimental.", REGROUPED))
        if not (is_pure and (ours.is_own or ours.is_determined) and theirs.flags <= ours.flags) or self.may_be_undef:
            return False
        forms = {} if self.flushes else dict(other_forms(ours.operator, ours.args, _constant))
        if (args := (forms | {ours.operator: ours.args}).get(theirs.operator)) is None or len(args) != len(theirs.args):
            return False
        for order in orders(theirs.operator, args, theirs.flags):
            trial = dict(taken)
            passed = ours.flags if ours.name in FLAGS_COVER_OPERANDS else NO_FLAGS
            if all(self._is_followed(writer, a, b, trial, passed) for a, b in zip(order, theirs.args, strict=True)):
                taken |= trial | {ours: theirs}
                return True
        return False

    def _holds(
        self,
        writer: _Writer,
        outputs: Outputs,
        calls: Sequence[Expression],
        opens: Callable[[Expression], bool],
        assumed: Sequence[tuple[Expression, bool]] = (),
    ) -> bool:
        ours, theirs = [a for a, _ in outputs], [b for _, b in outputs]
        nodes = writer.below([*ours, *calls], True, opens) + writer.below(theirs, False, opens)
        is_strict = "strictfp" in self._source.attributes
        if len(nodes) > _MOST_NODES or any(each.name == REGROUPED for each in nodes):
            return False
        # The order of calls is compared elsewhere, so only those that are named may set `errno` here.
        if any((each.name[0] == "@" and each.is_own and not each.operator.detail) != (each in calls) for each in nodes):
            return False
        if is_strict and any(opens(each) and each.name.startswith(("@", "experimental.")) for each in nodes):
            return False
        bodies = writer.body(ours, calls, True, opens, assumed), writer.body(theirs, (), False, opens)
        shows_encoding = _shows_an_encoding(writer, ours, True) or _shows_an_encoding(writer, theirs, False)
        if shows_encoding and not self.may_assume_canonical:
            return False
        parameters = ", ".join(f"{each.type} {self._marks(each)} {name}" for each, name in writer.inputs.items())
        modes = {name: value for name, value in self._source.attributes.items() if "denormal" in name}
        header = f"({parameters}) {print_attributes(modes)}"
        definitions = (
            f"define {_result_type(ours)} @{n}{header} {{\n{body}\n}}" for n, body in zip("st", bodies, strict=True)
        )
        if (text := "\n".join([*definitions, *writer.declarations])) not in self._known:
            module = self._source.module
            functions = parse(f'target triple = "{module.triple}"\n' * bool(module.triple) + text).functions
            self._known[text] = self._prove(functions["s"], functions["t"], self.may_be_undef)
        self.provisos.update(dict.fromkeys(self._known[text] or ()))
        self.provisos.update({_CANONICAL: None} if shows_encoding and self._known[text] is not None else {})
        return self._known[text] is not None

    def _marks(self, node: Expression) -> str:
        excluded = {word for flag, word in (("nnan", "nan"), ("ninf", "inf")) if flag in node.flags or node.is_tame}
        words = self.classes.get(node) or " ".join(sorted(excluded) if isinstance(node.type, FloatType) else ())
        words += " ninf nnorm nsub" * (
            not self.may_be_undef and _is_never_negative(node) and "inf" not in words.split()
        )
        is_defined = node in self.classes and node.poison is FALSE
        return "noundef " * is_defined + f"nofpclass({words.strip()})" * bool(words)
