"""Proofs path by path: every path of the target counts, and the source goes only where it is proved to."""

import pytest

import llfp
from llfp.kernel import proof as rules
from llfp.kernel.paths import PathSides
from llfp.kernel.sides import Goal
from llfp.solver.ladder import Ladder
from llfp.tactics.lookalikes import Lookalikes

DECLARED = "declare void @tick(i8)\ndeclare void @fill(ptr)\ndeclare void @show(float)\n"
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


def goal(target, flags="", target_flags=None, source=SOURCE, compiled=False):
    bodies = {"src": source.replace("FLAGS", flags), "tgt": target.replace("FLAGS", target_flags or flags)}
    parameters = "i2 noundef %k, float noundef %x, float noundef %y"
    text = "".join(f"define float @{name}({parameters}) {{{body}}}\n" for name, body in bodies.items())
    functions = llfp.parse(text.replace(";", "\n") + DECLARED).functions
    return Goal(functions["src"], functions["tgt"], llfp.Options(compiled=compiled), ideal_libm=True)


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


FILLED = """
entry:; %r = alloca [2 x float]; call void @fill(ptr %r); %p = getelementptr i8, ptr %r, i64 4
%a = load float, ptr %r; %b = load float, ptr %p
%s = fadd fast float %a, %x; %t = fadd fast float %s, %b
%bits = bitcast float %t to i32; %half = lshr i32 %bits, 1; %low = and i32 %half, 1023; %n = uitofp i32 %low to float
%u = fadd fast float %n, %y; %v = fadd fast float %u, %n; call void @show(float noundef %v); ret float %x
"""
REFILLED = (
    FILLED.replace("%a, %x", "%a, %b")
    .replace("%s, %b", "%s, %x")
    .replace("lshr i32 %bits, 1; %low = and i32 %half, 1023", "and i32 %bits, 2046; %low = lshr exact i32 %half, 1")
    .replace(
        "fadd fast float %n, %y; %v = fadd fast float %u, %n", "fmul fast float %n, 2.0; %v = fadd fast float %u, %y"
    )
)


def test_the_source_follows_the_target_after_a_rewrite():
    proof = by_paths(REFILLED, source=FILLED, compiled=True)
    assert "regrouping" in proof.provisos[0] and "uninitialised" in proof.provisos[1]


def test_only_a_compilation_takes_memory_as_initialised():
    assert by_paths(REFILLED, source=FILLED) is None


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("2046", "4094"),
        ("%a, %b", "%a, %a"),
        ("%n, 2.0", "%n, 3.0"),
        ("i64 4", "i64 0"),
        ("ret float %x", "%z = fadd nsz float %x, -0.0; ret float %z"),
        ("ret float %x", "%z = fadd nnan float %x, %y; call void @show(float noundef %z); ret float %x"),
        ("%n = uitofp", "%q = udiv i32 1, %low; %n = uitofp"),
    ],
)
def test_a_wrong_step_after_a_rewrite_leaves_no_proof(old, new):
    assert by_paths(REFILLED.replace(old, new), source=FILLED, compiled=True) is None


def test_an_overflow_that_only_the_rewrite_has_excuses_nothing_else():
    shown = """%big = fcmp ogt float %x, 0x47E8000000000000; %flag = zext i1 %big to i8
    call void @tick(i8 %flag); call void @show(float noundef %u); ret float 0.0"""
    source = "%s = fadd fast float %x, %y; %u = fadd fast float %s, %x; " + shown
    target = "%s = fmul fast float %x, 2.0; %u = fadd fast float %s, %y; " + shown
    assert by_paths(target, source=source)
    assert by_paths(target.replace("i8 %flag", "i8 0"), source=source) is None


GUARDED = """
entry:; %zero = icmp eq i2 %k, 0; br i1 %zero, label %test, label %rest
test:; %s = fadd FLAGS float %x, 4.0; %big = fcmp ogt float %s, 1.0; br i1 %big, label %early, label %rest
early:; ret float %x
rest:; call void @tick(i8 0); ret float %y
"""
SPECULATED = """
entry:; %zero = icmp eq i2 %k, 0; %s = fadd FLAGS float %x, 4.0; %big = fcmp ogt float %s, 1.0
%both = select i1 %zero, i1 %big, i1 false; br i1 %zero, label %test, label %rest
test:; br i1 %both, label %early, label %rest
early:; ret float %x
rest:; call void @tick(i8 0); ret float %y
"""


def test_an_operation_ahead_of_its_branch_keeps_its_flags_and_gains_none():
    assert by_paths(SPECULATED, "reassoc", source=GUARDED)
    assert by_paths(SPECULATED, "reassoc", "reassoc arcp", source=GUARDED) is None
    new = SPECULATED.replace("ret float %y", "%z = fmul FLAGS float %y, 3.0; %c = fcmp ord float %z, %z; ret float %y")
    assert by_paths(new, "reassoc", source=GUARDED) is None


def test_the_plainest_choices_excuse_no_path_that_they_leave():
    source = """
    entry:; %any = freeze i8 undef; %nan = fdiv float 0.0, 0.0; %bits = bitcast float %nan to i32
    %sign = lshr i32 %bits, 31; %set = icmp eq i32 %sign, 1; br i1 %set, label %a, label %b
    a:; %one = udiv i32 1, %sign; ret float 1.0
    b:; ret float 2.0
    """
    assert by_paths(source, source=source)
    assert by_paths(source.replace("ret float 1.0", "ret float 3.0"), source=source) is None


@pytest.mark.parametrize("attribute", ["", "noduplicate", "nomerge", "returns_twice"])
def test_a_call_that_is_bound_to_its_paths_is_neither_copied_nor_merged(attribute):
    call, test = f"call void @tick(i8 0) {attribute};", "%zero = icmp eq i2 %k, 0; br i1 %zero, label %a, label %b"
    once = f"{call} {test}; a:; ret float %x; b:; ret float %y"
    twice = f"{test}; a:; {call} ret float %x; b:; {call} ret float %y"
    assert bool(by_paths(twice, source=once)) == bool(by_paths(once, source=twice)) == (not attribute)


SCAN = """
entry:; %t = alloca [2 x float]; %second = getelementptr float, ptr %t, i64 1
store float %x, ptr %t; store float %y, ptr %second; br label %loop
loop:; %n = phi i64 [ 1, %entry ], [ %next, %loop ]; %at = getelementptr float, ptr %t, i64 %n
%v = load float, ptr %at; %next = add i64 %n, -1; %zero = fcmp oeq float %v, 0.0; br i1 %zero, label %loop, label %end
end:; ret float %v
"""
BOUNDED = SCAN.replace("br i1 %zero,", "%more = icmp ne i64 %n, 0; %on = and i1 %zero, %more; br i1 %on,")


def test_a_loop_is_followed_until_it_leaves_its_array():
    assert by_paths(SCAN, source=SCAN) and by_paths(BOUNDED, source=SCAN)
    assert by_paths(SCAN, source=BOUNDED) is None
    assert by_paths(BOUNDED.replace("ne i64 %n, 0", "ne i64 %n, 1"), source=SCAN) is None


POLLING = """
define i8 @NAME(ptr noundef %p) willreturn {
entry:; br label %loop
loop:; %v = load volatile i1, ptr %p; br i1 %v, label %seen, label %latch
seen:; br label %latch
latch:; %done = phi i1 [ true, %seen ], [ false, %loop ]; br i1 %done, label %end, label %loop
end:; ret i8 0
}"""


def test_a_loop_that_polls_is_not_taken_to_repeat_its_path_for_ever():
    peeled = "".join(
        f"b{n}:; %v{n} = load volatile i1, ptr %p; br i1 %v{n}, label %end, label %b{n + 1};" for n in range(4)
    )
    target = f"define i8 @tgt(ptr noundef %p) willreturn {{;{peeled} b4:; ret i8 1; end:; ret i8 0; }}"
    functions = llfp.parse((POLLING.replace("NAME", "src") + target).replace(";", "\n")).functions
    assert not rules.by_paths(Goal(functions["src"], functions["tgt"], llfp.Options()), Lookalikes, Ladder.within(20))


def test_a_branch_before_a_select_asks_no_less_of_the_target():
    def by_cases(target, source):
        pair = goal(target, source=source)
        selects = list(pair.target.instructions())
        return rules.by_cases(pair, selects, lambda split: rules.by_paths(split, Lookalikes, Ladder.within(20)))

    body = "entry:; %c = fcmp FLAGS olt float %x, %y; %r = select i1 %c, float %x, float 1.0; ret float %r"
    assert len(by_cases(body, body).runs) == 2
    assert by_cases(body.replace("1.0", "2.0"), body) is None
    assert by_cases(body.replace("float %x, float 1.0", "float 1.0, float %x"), body) is None
    assert by_cases(body.replace("FLAGS", "nnan"), body) is None
