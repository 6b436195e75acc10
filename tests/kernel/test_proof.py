"""Only the kernel makes a proof, only a closed proof is a right verdict, and each rule checks its premises."""

import ast
from contextlib import suppress
from dataclasses import replace

import pytest
from case import case
from support import REPOSITORY, function

from llfp import ir
from llfp.check.decide import accepted, decide_with_proof
from llfp.engines.exact import Model
from llfp.kernel import proof as rules
from llfp.kernel.licences.ties import TiedSides
from llfp.kernel.options import Options
from llfp.kernel.proof import Proof
from llfp.kernel.sides import Goal, Sides
from llfp.semantics.rules import Rules
from llfp.solver.ladder import Ladder
from llfp.tactics.loops import InStep

PACKAGE = REPOSITORY / "src" / "llfp"
TREES = {str(path.relative_to(PACKAGE)): ast.parse(path.read_text()) for path in PACKAGE.rglob("*.py")}
TWICE, SUM, THRICE = "%r = fmul float %x, 2.0", "%r = fadd float %x, %x", "%r = fmul float %x, 3.0"
FIXED = Options(undef_inputs=False)


def read(body, callee=""):
    return ir.parse(function("f", body) + (callee and function("g", callee))).functions["f"]


def refined(source, target, options=FIXED, **fields):
    return rules.refinement(Sides(Goal(source, target, options, **fields)), Ladder.within(20))


def files_with(test):
    return {name for name, tree in TREES.items() if any(map(test, ast.walk(tree)))}


def test_a_proof_can_be_neither_made_nor_changed():
    proof = refined(read(TWICE), read(SUM))
    for forge in (Proof, lambda: replace(proof), lambda: setattr(proof, "hypotheses", frozenset())):
        with pytest.raises(TypeError):
            forge()


def test_only_the_kernel_names_what_makes_one():
    def is_a_way_round(node):
        is_seal = "_seal" in (getattr(node, field, None) for field in ("id", "attr", "name"))
        return is_seal or (isinstance(node, ast.Call) and "__new__(Proof" in ast.unparse(node))

    assert files_with(is_a_way_round) == {"kernel/proof.py"}


def test_one_function_gives_a_right_verdict():
    def givers(tree):
        compared = {
            each for node in ast.walk(tree) if isinstance(node, ast.Compare | ast.Dict) for each in ast.walk(node)
        }
        for definition in (each for each in ast.walk(tree) if isinstance(each, ast.FunctionDef)):
            for node in set(ast.walk(definition)) - compared:
                if isinstance(node, ast.Attribute) and ast.unparse(node) in ("Verdict.CORRECT", "Verdict.ALLOWED"):
                    yield definition.name

    checker = {name: tree for name, tree in TREES.items() if not name.startswith("cli/")}
    assert {(name, each) for name, tree in checker.items() for each in givers(tree)} == {
        ("check/decide.py", "accepted")
    }


def test_no_tactic_changes_how_the_sides_are_run():
    def extends(node):
        return isinstance(node, ast.ClassDef) and any(
            ast.unparse(e).endswith(("Sides", "Machine", "World")) for e in node.bases
        )

    # The exceptions run on constants, and can only make a refutation or withdraw one.
    outside = {name for name in files_with(extends) if not name.startswith(("kernel/", "interpreter/"))}
    assert outside == {"check/concrete.py", "check/leeway.py"}


def test_a_proof_with_a_hypothesis_is_no_verdict():
    proof = refined(read(TWICE), read(SUM), Options())
    assert accepted(proof).verdict == "unknown"
    proof = rules.with_harmless_undef(rules.with_licences_compared(proof))
    assert proof.undef_places == {0} and accepted(proof).verdict == "unknown"
    proof = rules.with_harmless_undef(rules.with_licences_compared(refined(read(SUM), read(TWICE), Options())))
    assert accepted(proof).verdict == "correct"


def test_a_replay_proves_nothing():
    zeros = Sides(Goal(read(TWICE), read(THRICE), FIXED)).replayed(Model())
    with pytest.raises(ValueError, match="does not apply"):
        rules.refinement(zeros, Ladder.within(20))


def test_an_unrolling_proves_nothing():
    spin = "e: br label %l; l: %r = phi float [%x, %e], [%y, %l]; %y = fmul float %r, %x;"
    spin += "%c = fcmp olt float %y, 9.0; br i1 %c, label %l, label %d; d: ret float %r"
    assert refined(read(spin), read(spin)) is rules.UNFINISHED


def test_composition_joins_only_what_meets():
    a, b, c = read(TWICE), read(SUM), read(TWICE)
    first, second = (decide_with_proof(*each, FIXED)[1] for each in ((a, b), (b, c)))
    whole = rules.composition(first, second)
    assert (whole.goal.source, whole.goal.target, accepted(whole).verdict) == (a, c, "correct")
    other_rules = decide_with_proof(b, c, replace(FIXED, rules=Rules(nan_bits="ignore")))[1]
    for pair in ((second, first), (first, first), (first, other_rules), (first, refined(b, c))):
        with pytest.raises(ValueError, match="does not apply"):
            rules.composition(*pair)


def test_a_callee_is_answered_for_only_by_its_own_proof():
    source, target = (read("%r = call float @g(float %x)", each) for each in (SUM, TWICE))
    caller, (ours, theirs) = (
        refined(source, target, opaque_callees=True),
        (e.module.functions["g"] for e in (source, target)),
    )
    assert accepted(caller).verdict == accepted(rules.with_callees(caller, [])).verdict == "unknown"
    right = rules.with_harmless_undef(refined(ours, theirs))
    assert accepted(rules.with_licences_compared(rules.with_callees(caller, [right]))).verdict == "correct"
    without_poison = rules.with_harmless_undef(refined(ours, theirs, replace(FIXED, poison_inputs=False)))
    for wrong in (
        refined(ours, theirs),
        rules.with_harmless_undef(refined(ours, ours, undef_arguments={0})),
        without_poison,
    ):
        with pytest.raises(ValueError, match="does not apply"):
            rules.with_callees(caller, [wrong])


def closes(make):
    """Whether the rules, called so and then in the usual order, close a proof."""
    with suppress(ValueError):
        if isinstance(found := make(), Proof):
            found = rules.with_licences_compared(found)
        return isinstance(found, Proof) and rules.with_harmless_undef(found).is_closed
    return False


def test_composition_keeps_the_hypotheses_of_both():
    a, b, c = read(TWICE), read(TWICE), read(SUM)
    first, second = (rules.with_licences_compared(refined(*each)) for each in ((a, b), (b, c)))
    whole = rules.composition(rules.with_harmless_undef(first), second)
    assert not closes(lambda: rules.with_undef_proved(refined(a, c, Options()), whole))


def test_a_proof_with_undef_does_not_hide_the_licences_of_a_callee():
    pair = [read("%r = call float @g(float %x)", each) for each in (SUM, SUM.replace("fadd", "fadd reassoc"))]
    opaque, inlined = refined(*pair, Options(), opaque_callees=True), refined(*pair, undef_arguments=frozenset({0}))
    assert not closes(lambda: rules.with_undef_proved(opaque, inlined))


def test_a_proof_with_undef_arguments_says_nothing_of_undef_memory():
    pair = read(TWICE), read(TWICE)
    first = rules.with_licences_compared(refined(*pair, undef_memory=True))
    assert not rules.with_undef_proved(first, refined(*pair, undef_arguments=frozenset({0}))).goal.undef_memory


def instance(_, goal):
    found = rules.refinement(Sides(goal), Ladder.within(20))
    return found if isinstance(found, Proof) else None


def test_the_licences_of_one_length_do_not_answer_for_another():
    text = """define float @f(float %x) vscale_range(1, 2) {
        %n = call i32 @llvm.vscale.i32(); %c = icmp eq i32 %n, 1; br i1 %c, label %a, label %b
        a: unreachable; b: %r = fadd «|reassoc» float %x, %x; ret float %r }"""
    assert not closes(lambda: rules.at_each_vscale(Goal(*case(text).functions(), FIXED), instance))


def test_what_is_undefined_at_short_lengths_only_is_not_proved_lane_by_lane():
    text = """define i8 @f() {
        %u = and i8 undef, 1; %d = extractelement <vscale x 1 x i8> splat (i8 1), i32 3; %q = udiv i8 %u, %d
        ret i8 «0|1» }"""
    general = refined(*case(text).functions())

    def closed(*given):
        return rules.with_licences_compared(instance(*given))

    assert not (isinstance(general, Proof) and closes(lambda: rules.lane_by_lane(general, closed)))


def licensed(sides):
    found = rules.refinement(sides, ladder := Ladder.within(20))
    return rules.with_errors_bounded(found, ladder) if isinstance(found, Proof) else None


def test_a_part_of_the_obligations_proves_nothing():
    text = """declare void @show(i8); define float @f(float %x, i8 %a, i8 %b) {
        %o = or i8 %a, %b; %n = and i8 %a, %b; %s = add i8 «%o, %n|%a, %b»; call void @show(i8 %s)
        %q = «fdiv arcp float %x, 3.0|fmul arcp float %x, 0x3FD5555560000000»
        %c = fcmp olt float %q, 9.0; call void @llvm.assume(i1 %c); %r = fadd float %q, «1.0|2.0»; ret float %r }"""
    sides = TiedSides(Sides(Goal(*case(text).functions(), FIXED)), Ladder.within(20))
    assert not closes(lambda: licensed(sides.apart_from_rewrites()))


def test_an_error_is_not_bounded_by_one_iteration():
    text = """declare void @show(half) memory(inaccessiblemem: write) nounwind willreturn; define void @f() {
        e: br label %l; l: %s = phi half [1000.0, %e], [%t, %l]
        %t = «fdiv arcp half %s, 0xH3C66|fmul arcp half %s, 0xH3B46»; call void @show(half %t); br label %l }"""
    exact = Sides(Goal(*case(text).functions(), replace(FIXED, max_ulp=2)), planner=InStep())
    assert not closes(lambda: licensed(TiedSides(exact, Ladder.within(20), planner=InStep())))
