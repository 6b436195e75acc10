"""Proofs path by path: every path of the target counts, and the source goes only where it is proved to."""

import pytest

import llfp
from llfp.kernel import proof as rules
from llfp.kernel.paths import PathSides
from llfp.kernel.sides import Goal
from llfp.solver.ladder import Ladder
from llfp.tactics.lookalikes import Lookalikes

SOURCE = """
entry:; %small = icmp ult i2 %k, 2; br i1 %small, label %low, label %high
low:; %zero = icmp eq i2 %k, 0; br i1 %zero, label %a, label %b
a:; call void @tick(i8 0); ret float %x
b:; %s = fadd FLAGS float %x, %y; %t = fadd FLAGS float %s, %x; ret float %t
high:; %f = fmul float %x, %y; %neg = fcmp olt float %f, 0.0; br i1 %neg, label %c, label %d
c:; call void @tick(i8 1); ret float 1.0
d:; ret float 2.0
"""
TARGET = """
entry:; switch i2 %k, label %high [ i2 0, label %a i2 1, label %b ]
a:; call void @tick(i8 0); ret float %x
b:; %s = fadd FLAGS float %x, %y; %t = fadd FLAGS float %s, %x; ret float %t
high:; %f = fmul float %y, %x; %not = fcmp uge float %f, 0.0; br i1 %not, label %d, label %c
c:; call void @tick(i8 1); ret float 1.0
d:; ret float 2.0
"""
REGROUPED = TARGET.replace("%s = fadd FLAGS float %x, %y", "%s = fadd FLAGS float %x, %x").replace("%s, %x", "%s, %y")


def goal(target, flags="", target_flags=None, source=SOURCE):
    bodies = {"src": source.replace("FLAGS", flags), "tgt": target.replace("FLAGS", target_flags or flags)}
    parameters = "i2 noundef %k, float noundef %x, float noundef %y"
    text = "".join(f"define float @{name}({parameters}) {{{body}}}\n" for name, body in bodies.items())
    functions = llfp.parse(text.replace(";", "\n") + "declare void @tick(i8)\n").functions
    return Goal(functions["src"], functions["tgt"], llfp.Options(), ideal_libm=True)


def by_paths(*given, **named):
    return rules.by_paths(goal(*given, **named), Lookalikes, Ladder.within(20))


def test_each_path_is_run_once():
    proof = by_paths(TARGET)
    assert len(proof.runs) == 4 and not proof.provisos and rules.with_harmless_undef(proof).is_closed


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("tick(i8 0)", "tick(i8 2)"),
        ("%s, %x", "%s, %y"),
        ("ret float 1.0", "ret float 3.0"),
        ("ret float 2.0", "unreachable"),
        ("uge", "oge"),
        ("uge", "nnan uge"),
        ("i2 1, label %b", "i2 1, label %b i2 2, label %b"),
        ("i2 1, label %b", "i2 1, label %a"),
    ],
)
def test_one_wrong_path_leaves_no_proof(old, new):
    assert by_paths(TARGET.replace(old, new)) is None


def test_a_rewrite_on_one_path_needs_its_flags():
    assert "regrouping" in by_paths(REGROUPED, "reassoc nsz").provisos[0]
    assert by_paths(REGROUPED, "arcp") is None
    assert by_paths(TARGET, "", "reassoc") is None
    assert by_paths(REGROUPED.replace("ret float 2.0", "ret float 3.0"), "reassoc nsz") is None


def test_a_path_on_which_the_source_is_undefined_excuses_no_other():
    source = SOURCE.replace("ret float 2.0", "unreachable")
    assert by_paths(TARGET, source=source)
    assert by_paths(TARGET, "", "reassoc", source=source) is None


def test_one_path_is_no_refinement():
    with pytest.raises(ValueError, match="does not apply"):
        rules.refinement(PathSides(goal(TARGET), Ladder.within(20), Lookalikes), Ladder.within(20))
