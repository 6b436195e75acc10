"""Refuting loops by running them."""

import pytest

import llfp
from llfp.check.result import Verdict, unknown
from llfp.check.running import unless_runs_differ, with_runs
from llfp.kernel.sides import Goal
from llfp.solver.ladder import Ladder

PARAMETERS = "ptr %a, ptr %b, i64 noundef %n, float noundef %s"


def by_running(source, target, declarations=""):
    """The verdict where nothing else decides. The time-out is far off, so that it plays no part."""
    module = llfp.parse(f"define {source.replace('@f', '@src')}\ndefine {target.replace('@f', '@tgt')}\n{declarations}")
    goal = Goal(module.functions["src"], module.functions["tgt"], llfp.Options())
    return with_runs(goal, Ladder.within(100), lambda *_: unknown("no proof", "none"))


def loop(body, step=1, start="0.0", after="%r = fneg float %t.next", parameters=PARAMETERS):
    """Takes `step` elements at a time while so many are left, and carries a float."""
    return f"""float @f({parameters}) {{
entry:
  br label %head
head:
  %i = phi i64 [ 0, %entry ], [ %i.next, %body ]
  %t = phi float [ {start}, %entry ], [ %t.next, %body ]
  %i.next = add i64 %i, {step}
  %more = icmp sle i64 %i.next, %n
  br i1 %more, label %body, label %exit
body:
  %p = getelementptr inbounds float, ptr %a, i64 %i
  %q = getelementptr inbounds float, ptr %b, i64 %i
  {body}
  br label %head
exit:
  {after.replace("%t.next", "%t")}
  ret float %r
}}"""


def by_fours(body, step=1, **options):
    """Rounds the count down, so that a vector loop needs no remainder."""
    text = loop(body, step, **options).replace("%n\n", "%m\n")
    return text.replace("entry:\n", "entry:\n  %m = and i64 %n, -4\n")


KEEP = "%t.next = fneg float 0.0"
COPY = f"%x = load float, ptr %q\n store float %x, ptr %p\n {KEEP}"
WIDE_COPY = f"%x = load <4 x float>, ptr %q, align 4\n store <4 x float> %x, ptr %p, align 4\n {KEEP}"
DISJOINT = PARAMETERS.replace("ptr %a", "ptr noalias %a")


def summed(flags, start="0.0", after="%r = fneg float %t.next"):
    source = by_fours(f"%x = load float, ptr %p\n %t.next = fadd {flags} float %t, %x", after=after)
    body = f"""%x = load <4 x float>, ptr %p, align 4
      %four = call {flags} float @llvm.vector.reduce.fadd.v4f32(float -0.0, <4 x float> %x)
      %t.next = fadd {flags} float %t, %four"""
    return source, by_fours(body, 4, start=start, after=after)


def mapped(*bodies):
    return [loop(f"%x = load float, ptr %q\n {each}\n store float %y, ptr %p\n {KEEP}") for each in bodies]


def test_a_wrong_lane_is_shown_with_its_count_element_and_iteration():
    mask = "<4 x i32> <i32 0, i32 1, i32 2, i32 2>"
    shuffle = f"%x = shufflevector <4 x float> %w, <4 x float> %w, {mask}"
    swapped = WIDE_COPY.replace("%x = load", "%w = load").replace("store", f"{shuffle}\n store")
    result = by_running(by_fours(COPY, parameters=DISJOINT), by_fours(swapped, 4, parameters=DISJOINT))
    assert result.verdict is Verdict.INCORRECT
    where = "trip count 4; element 3 of %a; iteration 4 of %head in the source; iteration 1 of %head in the target"
    assert where in result.reason
    example = result.counterexample
    for trace, place in zip((example.source, example.target), example.parts_at, strict=True):
        assert trace.steps[place].instruction.startswith("store")


@pytest.mark.parametrize(("step", "reason"), [(8, "the sides differ when run"), (4, "no proof")])
def test_no_proof_is_sought_of_a_pair_that_differs_when_run(step, reason):
    sides = (by_fours(*each, parameters=DISJOINT) for each in ((COPY,), (WIDE_COPY, step)))
    goal = Goal(*(llfp.parse(f"define {each}").functions["f"] for each in sides), llfp.Options())
    result = unless_runs_differ(goal, Ladder.within(100), lambda _: unknown("no proof", "none"))
    assert result.verdict is Verdict.UNKNOWN and result.reason == reason


def test_overlapping_pointers_are_tried_unless_one_is_noalias():
    assert by_running(by_fours(COPY), by_fours(WIDE_COPY, 4)).verdict is Verdict.INCORRECT
    result = by_running(by_fours(COPY, parameters=DISJOINT), by_fours(WIDE_COPY, 4, parameters=DISJOINT))
    assert result.reason == "no proof; the sides agreed when run up to a trip count of 11"


@pytest.mark.parametrize("mode", [0, 111])
def test_each_case_of_a_mode_argument_is_run_with_a_count(mode):
    def copying(taken):
        body = f"""%x = load float, ptr %q\n %y = fneg float %x\n %is = icmp eq i32 %mode, {mode}
          %z = select i1 %is, float {taken}, float %x\n store float %z, ptr %p\n {KEEP}"""
        return loop(body, parameters=f"{PARAMETERS}, i32 noundef %mode")

    assert by_running(copying("%x"), copying("%y")).verdict == "incorrect"


def test_a_read_past_the_array_is_undefined():
    result = by_running(
        loop(COPY), loop(f"%far = getelementptr float, ptr %q, i64 1\n %z = load float, ptr %far\n {COPY}")
    )
    assert "`%z` accesses memory out of bounds" in result.reason


def test_a_range_between_two_pointers_is_counted():
    text = """void @f(ptr %first, ptr %last) {
entry:
  br label %loop
loop:
  %p = phi ptr [ %first, %entry ], [ %next, %loop ]
  store float 1.0, ptr %p
  %next = getelementptr inbounds float, ptr %p, i64 1
  %done = icmp eq ptr %next, %last
  br i1 %done, label %exit, label %loop
exit:
  ret void
}"""
    assert "trip count 1; element 0 of %first" in by_running(text, text.replace("1.0", "2.0")).reason


def test_regrouping_needs_its_flag_and_the_flag_excuses_no_other_sum():
    assert by_running(*summed("")).verdict is Verdict.INCORRECT
    assert by_running(*summed("reassoc")).verdict is Verdict.UNKNOWN
    assert by_running(*summed("fast", start="1.0")).reason.endswith("no rewrite flag licenses that")


@pytest.mark.parametrize(
    "after",
    [
        "%k = bitcast float %t to i32\n %l = and i32 %k, 3\n %r = uitofp i32 %l to float",
        "%k = fmul float %t, 0x4170000000000000\n %l = fptosi float %k to i64\n %r = sitofp i64 %l to float",
        "store float %t, ptr %b\n %k = load i8, ptr %b\n %r = uitofp i8 %k to float",
        "%r = frem float %t, 0x3EB0000000000000",
        "%r = freeze float %t",
    ],
)
def test_what_comes_of_a_regrouped_sum_refutes_nothing(after):
    assert by_running(*summed("reassoc", after=after)).verdict is Verdict.UNKNOWN


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("%y = fdiv arcp float %x, 3.0", "%y = fmul arcp float %x, 0x3FD5555560000000"),
        ("%y = fdiv arcp float %x, %s", "%u = fdiv arcp float 1.0, %s\n %y = fmul arcp float %x, %u"),
        (
            "%u = fmul contract float %x, %s\n %y = fadd contract float %u, %x",
            "%y = call contract float @llvm.fma.f32(float %x, float %s, float %x)",
        ),
        (
            "%y = call afn float @llvm.sqrt.f32(float %x)",
            "%u = call afn float @llvm.sqrt.f32(float %x)\n %y = fmul float %u, 1.0078125",
        ),
        ("%y = fdiv float %x, %s, !fpmath !{float 2.5}", "%u = fdiv float 1.0, %s\n %y = fmul float %x, %u"),
        (
            "%u = fadd reassoc float %x, 8.0\n %y = fadd reassoc float %u, 0x39B0000000000000",
            "%y = fadd reassoc float %x, 8.0",
        ),
        (
            "%u = fadd fast float %x, %s\n %y = fsub fast float %u, %s",
            "%u = fadd fast float %x, %x\n %y = fsub fast float %u, %x",
        ),
        (
            "%u = fdiv fast float %x, 0x47D0000000000000\n %y = fmul fast float %u, 0x47D0000000000000",
            "%u = fmul fast float %x, 0x47D0000000000000\n %y = fdiv fast float %u, 0x47D0000000000000",
        ),
        (
            "%u = fdiv arcp float %x, 7.0\n %c = fcmp ole float %u, 1.0\n %y = uitofp i1 %c to float",
            "%u = fmul arcp float %x, 0x3FC24924A0000000\n %c = fcmp ole float %u, 1.0\n %y = uitofp i1 %c to float",
        ),
        (
            "%u = fsub reassoc float %x, %s\n %v = fmul reassoc float %u, -1.0\n"
            "%y = call float @llvm.copysign.f32(float 1.0, float %v)",
            "%v = fsub reassoc float %s, %x\n %y = call float @llvm.copysign.f32(float 1.0, float %v)",
        ),
    ],
)
def test_a_licensed_rewrite_is_not_refuted(source, target):
    assert by_running(*mapped(source, target)).verdict is Verdict.UNKNOWN


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("%c = fcmp ogt float %x, %s", "%c = fcmp oge float %x, %s"),
        ("%c = fcmp ogt float %x, %s", "%c = fcmp ugt float %x, %s"),
        ("%c = fcmp oeq float %x, %x", "%c = fcmp nnan oeq float %x, %x"),
        ("%c = call i1 @llvm.is.fpclass.f32(float %x, i32 2)", "%c = fcmp uno float %x, %x"),
    ],
)
def test_ties_and_nans_are_tried(source, target):
    pair = mapped(*(f"{each}\n %y = uitofp i1 %c to float" for each in (source, target)))
    assert by_running(*pair).verdict is Verdict.INCORRECT


def test_a_choice_of_the_source_is_not_held_against_the_target():
    pair = mapped("%y = freeze float poison", "%y = fneg float %s")
    assert by_running(*pair).verdict is Verdict.UNKNOWN


def counting(type_, step, test):
    return f"""void @f() {{
entry:
  br label %loop
loop:
  %t = phi {type_} [ {"0.0" if type_ == "half" else 0}, %entry ], [ %t.next, %loop ]
  call void @tick()
  %t.next = {step}
  %more = {test}
  br i1 %more, label %loop, label %exit
exit:
  ret void
}}"""


@pytest.mark.parametrize(("bound", "verdict"), [(2040, Verdict.UNKNOWN), (4000, Verdict.INCORRECT)])
def test_a_long_loop_without_inputs_is_run_to_its_end(bound, verdict):
    step = 1 if verdict is Verdict.UNKNOWN else 3
    source = counting("half", f"fadd half %t, {step}.0", f"fcmp olt half %t.next, {bound}.0")
    target = counting("i32", f"add i32 %t, {step}", f"icmp slt i32 %t.next, {bound}")
    assert by_running(source, target, "declare void @tick()").verdict is verdict


@pytest.mark.parametrize("type_", ["half", "bfloat", "double", "x86_fp80", "fp128", "<2 x float>"])
def test_every_format_is_run(type_):
    body = f"%x = load {type_}, ptr %q\n %y = fadd {type_} %x, %v\n store {type_} %y, ptr %p\n {KEEP}"
    source = loop(body, parameters=f"{PARAMETERS}, {type_} %v, i1 %unused").replace("inbounds float", type_)
    assert "trip count 1; element 0 of %a" in by_running(source, source.replace("fadd", "fsub")).reason


def test_a_variable_is_run_with_its_size():
    source = loop(COPY).replace("ptr %a, i64 %i", "ptr @g, i64 %i")
    result = by_running(source, source.replace("ptr %b, i64 %i", "ptr %b, i64 0"), "@g = global [8 x float] undef")
    assert "the memory at @g+4" in result.reason


def test_a_library_function_may_be_folded_slightly_off():
    source = "%u = call double @erf(double 1.0)\n %y = fneg float %x\n store double %u, ptr %a"
    target = "%y = fneg float %x\n store double 0x3FEAF767A741088C, ptr %a"
    pair = (each.replace("store float %y, ptr %p", "") for each in mapped(source, target))
    assert by_running(*pair, "declare double @erf(double) memory(none)").verdict is Verdict.UNKNOWN
