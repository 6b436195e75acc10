"""Strict code through `llfp.check`. Each source has a right target and a wrong one."""

import pytest
from case import bodies, check
from semantics.strict import DECLARATIONS, checked, define
from support import needs_llvm

import llfp

INVALID, DIVIDE_BY_ZERO, OVERFLOW, UNDERFLOW, INEXACT, ALL = 1, 4, 8, 16, 32, 61
DIVIDE, ADD = "%r = [fdiv float %x, %y]", "%r = [fadd float %x, %y]"
ROOT = "%r = [sqrt float %x]"
UNUSED, RETURN_X = "%u = [fdiv float %x, %y]", "ret float %x"
OPAQUE = "call void @opaque() strictfp"
SLOT = "%p = alloca [32 x i8], align 8"
AS_FLOAT = "%r = bitcast i32 %t to float"


def fe(name, argument="", into=""):
    arguments = f"i32 {argument}" if isinstance(argument, int) else argument
    return f"{f'{into} = ' if into else ''}call i32 @fe{name}({arguments}) strictfp"


def rounding(mode):
    return f"call void @llvm.set.rounding(i32 {mode}) strictfp"


def save(what):
    return f"%s = call i256 @llvm.get.{what}.i256() strictfp"


def restore(what):
    return f"call void @llvm.set.{what}.i256(i256 %s) strictfp"


def lax(text, exceptions):
    return text.replace("]", f" | {exceptions}]")


TEST_ALL, CLEAR_ALL = fe("testexcept", ALL, "%t"), fe("clearexcept", ALL)
GET_ROUNDING = "%t = call i32 @llvm.get.rounding() strictfp"
HOLD, UPDATE = fe("holdexcept", "ptr %p"), fe("updateenv", "ptr %p")

# name: (source, right target, wrong target, what the reason says)
TWINS = {
    "strict operations stay": ([UNUSED, UNUSED.replace("%u", "%v"), RETURN_X], [UNUSED, RETURN_X], [RETURN_X], ""),
    "their order is free": (
        [UNUSED, ADD],
        [ADD, UNUSED],
        [ADD, "%u = [fdiv float %y, %x]"],
        "",
    ),
    "maytrap may go but not come": (
        [lax(UNUSED, "maytrap"), RETURN_X],
        [RETURN_X],
        ["%u = [fmul float %x, %y | maytrap]", RETURN_X],
        "",
    ),
    "maytrap may become strict": (
        [lax(DIVIDE, "maytrap")],
        [DIVIDE],
        [lax(DIVIDE, "maytrap"), fe("raiseexcept", INEXACT)],
        "inexact",
    ),
    "strict may not become lax": ([DIVIDE], [DIVIDE], [lax(DIVIDE, "ignore")], ""),
    "ignore frees the flags": (
        [lax(ADD, "ignore")],
        [lax(UNUSED, "ignore"), lax(ADD, "ignore")],
        [lax(DIVIDE, "ignore")],
        "",
    ),
    "a constant raises what it raises": (
        ["%r = [fdiv float 1.0, 0.0]"],
        [fe("raiseexcept", DIVIDE_BY_ZERO), "ret float 0x7FF0000000000000"],
        ["ret float 0x7FF0000000000000"],
        "divide-by-zero",
    ),
    "an exact cancellation has the mode's sign": (
        ["%r = [fsub float 1.0, 1.0]"],
        ["%r = [fsub float 0.0, 0.0]"],
        ["ret float 0.0"],
        "-0.0",
    ),
    "a static mode is an assumption": (
        ["%r = [fadd float %x, %y | upward]"],
        [ADD],
        ["%r = [fadd float %x, %y | downward]"],
        "rounding",
    ),
    "a known mode may be named": (
        [rounding(2), ADD],
        [rounding(2), "%r = [fadd float %x, %y | upward]"],
        [ADD, rounding(2)],
        "",
    ),
    "the last mode is seen": (
        [rounding(2), rounding(3), RETURN_X],
        [rounding(3), RETURN_X],
        [rounding(2), RETURN_X],
        "rounding",
    ),
    "a mode that is set is read back": (
        [rounding(3), GET_ROUNDING, AS_FLOAT],
        [rounding(3), "%r = bitcast i32 3 to float"],
        [GET_ROUNDING, rounding(3), AS_FLOAT],
        "",
    ),
    "fesetround is set.rounding": ([fe("setround", 0x400), ADD], [rounding(3), ADD], [rounding(2), ADD], ""),
    "fesetround refuses a bad mode": ([fe("setround", 77), ADD], [ADD], [rounding(1), ADD], ""),
    "fegetround round-trips": (
        [fe("getround", "", "%t"), rounding(0), fe("setround", "i32 %t"), ADD],
        [ADD],
        [rounding(0), ADD],
        "",
    ),
    "a read of the flags is a barrier": (
        [UNUSED, TEST_ALL, AS_FLOAT],
        [UNUSED, TEST_ALL, UNUSED.replace("%u", "%v"), AS_FLOAT],
        [TEST_ALL, UNUSED, AS_FLOAT],
        "",
    ),
    "so is clearing them": (
        [UNUSED, CLEAR_ALL, RETURN_X],
        [CLEAR_ALL, UNUSED, CLEAR_ALL, RETURN_X],
        [CLEAR_ALL, UNUSED, RETURN_X],
        "",
    ),
    "a cleared flag may have trapped": (
        [UNUSED, CLEAR_ALL, RETURN_X],
        [UNUSED, CLEAR_ALL, CLEAR_ALL, RETURN_X],
        [CLEAR_ALL, RETURN_X],
        "trap",
    ),
    "cleared flags read as zero": (
        [CLEAR_ALL, TEST_ALL, AS_FLOAT],
        [CLEAR_ALL, "ret float 0.0"],
        [fe("clearexcept", INVALID), "ret float 0.0"],
        "",
    ),
    "setting a flag does not trap": (
        [fe("setexcept", INVALID), RETURN_X],
        [fe("setexcept", INVALID)] * 2 + [RETURN_X],
        [fe("raiseexcept", INVALID), RETURN_X],
        "trap",
    ),
    "a flag that is set traps again": (
        [fe("testexcept", INVALID, "%t"), fe("raiseexcept", INVALID), RETURN_X],
        [fe("raiseexcept", INVALID), RETURN_X],
        [fe("testexcept", INVALID, "%t"), "%m = xor i32 %t, 1", fe("raiseexcept", "i32 %m"), RETURN_X],
        "trap",
    ),
    "unmasking is a barrier": (
        [DIVIDE, fe("enableexcept", INVALID)],
        [DIVIDE, fe("enableexcept", INVALID), fe("enableexcept", 0)],
        [fe("enableexcept", INVALID), DIVIDE],
        "trap",
    ),
    "masking is a barrier": (
        [fe("disableexcept", ALL), DIVIDE],
        [fe("disableexcept", ALL)] * 2 + [DIVIDE],
        [DIVIDE, fe("disableexcept", ALL)],
        "trap",
    ),
    "an exact tiny sum traps": (
        [ADD, fe("enableexcept", UNDERFLOW)],
        [ADD, fe("enableexcept", UNDERFLOW)],
        [fe("enableexcept", UNDERFLOW), ADD],
        "underflow",
    ),
    "the masks are seen at return": (
        [fe("enableexcept", INVALID), fe("enableexcept", OVERFLOW), RETURN_X],
        [fe("enableexcept", INVALID | OVERFLOW), RETURN_X],
        [fe("enableexcept", INVALID), RETURN_X],
        "overflow",
    ),
    "holding exceptions hides them": (
        [SLOT, HOLD, UNUSED, fe("setenv", "ptr %p"), RETURN_X],
        [RETURN_X],
        [UNUSED, RETURN_X],
        "",
    ),
    "updating raises what was held": (
        [SLOT, HOLD, ROOT, UPDATE],
        [ROOT],
        [SLOT, HOLD, ROOT, fe("setenv", "ptr %p")],
        "",
    ),
    "an operation may not leave a held region": (
        [SLOT, HOLD, DIVIDE, UPDATE],
        [SLOT, HOLD, UNUSED, DIVIDE, UPDATE],
        [SLOT, DIVIDE, HOLD, UPDATE],
        "underflow",
    ),
    "fma by one is a sum": (["%r = [fma float %x, 1.0, %y]"], [ADD], ["%r = [fma float %x, -1.0, %y]"], ""),
    "a held region is a barrier": (
        [SLOT, HOLD, DIVIDE, CLEAR_ALL, UPDATE],
        [SLOT, HOLD, DIVIDE, fe("setenv", "ptr %p")],
        [SLOT, DIVIDE, HOLD, CLEAR_ALL, UPDATE],
        "",
    ),
    "saved flags come back": (
        [
            SLOT,
            fe("getexceptflag", f"ptr %p, i32 {ALL}"),
            CLEAR_ALL,
            fe("setexceptflag", f"ptr %p, i32 {ALL}"),
            RETURN_X,
        ],
        [RETURN_X],
        [CLEAR_ALL, RETURN_X],
        "",
    ),
    "a saved mode comes back": (
        [SLOT, fe("getmode", "ptr %p"), rounding(2), fe("setmode", "ptr %p"), ADD],
        [ADD],
        [rounding(2), ADD],
        "",
    ),
    "fpmode restores the mode but not the flags": (
        [save("fpmode"), rounding(2), ADD, restore("fpmode")],
        [GET_ROUNDING, rounding(2), ADD, rounding("%t")],
        [save("fpenv"), rounding(2), ADD, restore("fpenv")],
        "",
    ),
    "fpenv restores both": (
        [save("fpenv"), rounding(2), CLEAR_ALL, restore("fpenv"), RETURN_X],
        [RETURN_X],
        [save("fpmode"), rounding(2), CLEAR_ALL, restore("fpmode"), RETURN_X],
        "",
    ),
    "a snapshot outlives a call": (
        [save("fpmode"), OPAQUE, restore("fpmode"), ADD],
        [save("fpmode"), OPAQUE, rounding(0), restore("fpmode"), ADD],
        [OPAQUE, ADD],
        "",
    ),
    "reset gives the defaults": (
        ["call void @llvm.reset.fpenv() strictfp", RETURN_X],
        ["call void @llvm.reset.fpmode() strictfp", CLEAR_ALL, RETURN_X],
        ["call void @llvm.reset.fpmode() strictfp", RETURN_X],
        "",
    ),
    "an unknown call reads the flags": (
        [UNUSED, OPAQUE, RETURN_X],
        [UNUSED, UNUSED.replace("%u", "%v"), OPAQUE, RETURN_X],
        [OPAQUE, UNUSED, RETURN_X],
        "",
    ),
    "an unknown call reads the mode": (
        [rounding(2), OPAQUE, rounding(1), RETURN_X],
        [rounding(0), rounding(2), OPAQUE, rounding(1), RETURN_X],
        [OPAQUE, rounding(1), RETURN_X],
        "rounding",
    ),
    "an unknown call changes the mode": (
        [OPAQUE, lax(ADD, "ignore")],
        [OPAQUE, lax(ADD, "ignore")],
        [lax(ADD, "ignore"), OPAQUE],
        "",
    ),
    "a callee that touches no memory does not": (
        [f"{OPAQUE} memory(none) willreturn nounwind", ADD],
        [ADD],
        [lax(ADD, "maytrap")],
        "",
    ),
    "a strict callee is inlined as it is": (
        ["%r = call float @upward_sum(float %x, float %y) strictfp"],
        [rounding(2), ADD],
        [ADD],
        "",
    ),
    "a plain callee is inlined in the default spelling": (
        ["%r = call float @plain_sum(float %x, float %y) strictfp"],
        ["%r = [fadd float %x, %y | tonearest ignore]"],
        ["%r = [fadd float %x, %y | upward ignore]"],
        "rounding",
    ),
    "a branch keeps an operation from being speculated": (
        ["%c = [fcmp.one float %y, 0.0]", "br i1 %c, label %a, label %b", "a:", DIVIDE, "ret float %r", "b:", RETURN_X],
        ["%c = [fcmp.ueq float %y, 0.0]", "br i1 %c, label %b, label %a", "a:", DIVIDE, "ret float %r", "b:", RETURN_X],
        ["%c = [fcmp.one float %y, 0.0]", UNUSED, "%r = select i1 %c, float %u, float %x"],
        "",
    ),
    "every lane raises": (
        [
            "%v = insertelement <2 x float> <float 1.0, float 1.0>, float %x, i32 0",
            "%w = [sqrt <2 x float> %v]",
            RETURN_X,
        ],
        ["%w = [sqrt float %x]", RETURN_X],
        [
            "%v = insertelement <2 x float> <float 1.0, float 2.0>, float %x, i32 0",
            "%w = [sqrt <2 x float> %v]",
            RETURN_X,
        ],
        "inexact",
    ),
    "rint raises inexact": (
        ["%r = [nearbyint float %x]"],
        ["%r = [nearbyint float %x]"],
        ["%r = [rint float %x]"],
        "inexact",
    ),
    "doubling is an addition": (
        ["%r = [fmul float %x, 2.0]"],
        ["%r = [fadd float %x, %x]"],
        ["%r = [fma float %x, 2.0, -0.0]"],
        "",
    ),
}
CALLEES = define("plain_sum", "%r = fadd float %x, %y") + define(
    "upward_sum", f"{rounding(2)}; {ADD}", attributes="strictfp"
)


def strictly(source, target, prelude=""):
    return checked(
        "; ".join(source), "; ".join(target), attributes="strictfp", prelude=prelude + DECLARATIONS + CALLEES
    )


@pytest.mark.parametrize("name", TWINS)
def test_twins(name):
    source, right, wrong, cause = TWINS[name]
    proved, refuted = strictly(source, right), strictly(source, wrong)
    assert (proved.verdict, proved.reason) == ("correct", "proved for every input")
    assert refuted.verdict == "incorrect" and cause in refuted.reason, refuted.reason


@pytest.mark.parametrize(
    ("triple", "upward", "invalid"),
    [
        ("x86_64-linux-gnu", 0x800, 1),
        ("aarch64-linux-gnu", 0x400000, 1),
        ("riscv64-linux-gnu", 3, 16),
        ("mips64el-linux-gnuabi64", 2, 64),
        ("sparcv9-linux-gnu", -(1 << 31), 512),
        ("s390x-linux-gnu", 2, 128),
    ],
)
def test_the_constants_of_fenv_h(triple, upward, invalid):
    prelude = f'target triple = "{triple}"\n'
    target = [rounding(2), "%u = [fdiv float 0.0, 0.0]", RETURN_X]
    assert (
        strictly([fe("setround", upward), fe("raiseexcept", invalid), RETURN_X], target, prelude).verdict == "correct"
    )
    assert strictly([fe("setround", 0), fe("raiseexcept", invalid), RETURN_X], target, prelude).verdict == "incorrect"


@pytest.mark.parametrize(("triple", "verdict"), [("x86_64", "correct"), ("aarch64", "incorrect")])
def test_a_triple_selects_tininess(triple, verdict):
    product = "%r = [fmul float 0x3810000020000000, 0x3FEFFFFFC0000000 | tonearest]"
    folded = ["%u = [fdiv float 1.0, 3.0]", "ret float 0x3810000000000000"]
    assert strictly([product], folded, f'target triple = "{triple}"\n').verdict == verdict


def test_a_counterexample_shows_the_mode_and_who_raised():
    assert "downward" in strictly(["%r = [fsub float 1.0, 1.0]"], ["ret float 0.0"]).counterexample.environment.values()
    example = strictly(["%r = [fdiv float 1.0, 0.0]"], ["ret float 0x7FF0000000000000"]).counterexample
    assert (example.source.raises, example.target.raises) == (("divide-by-zero",), ())
    assert [step.name for step in example.source.steps if step.raises] == ["%r"]


def test_fe_dfl_env_is_a_reset():
    source = [fe("setenv", "ptr inttoptr (i64 -1 to ptr)"), ADD]
    assert strictly(source, ["call void @llvm.reset.fpenv() strictfp", ADD]).verdict == "correct"
    assert strictly(source, [rounding(1), ADD]).verdict == "incorrect"


def test_plain_code_has_no_flags():
    assert checked("%u = fdiv float %x, %y; ret float %x", RETURN_X).verdict == "correct"


@needs_llvm
def test_a_fold_that_forgets_downward_rounding_is_caught(tmp_path):
    folds = {"dynamic": "incorrect", "tonearest": "correct", "downward": "correct"}
    (tmp_path / "folds.ll").write_text(
        "".join(
            define(mode, f"%r = [fsub float 1.0, 1.0{f' | {mode}' * (mode != 'dynamic')}]", attributes="strictfp")
            for mode in folds
        )
    )
    results = {each.function: each.verdict for each in llfp.check(tmp_path / "folds.ll", passes="instsimplify", jobs=1)}
    if "dynamic" not in results:
        pytest.skip("this LLVM no longer makes the fold")
    assert results == folds


def test_flags_raised_by_an_undef_operand_are_not_undef():
    mode = 'metadata !"round.tonearest", metadata !"fpexcept.ignore"'
    divide = f"%q = call float @llvm.experimental.constrained.fdiv(float %x, float undef, {mode}) strictfp"
    body = [divide, "%t = " + fe("testexcept", "i32 61").split("= ")[-1], "%r = bitcast i32 %t to float"]
    assert strictly(body, body).verdict == "correct"


def test_a_static_rounding_mode_makes_a_function_strict():
    """Without `strictfp` the mode would be nearest, the source always undefined, and any target right."""
    down = 'metadata !"round.downward", metadata !"fpexcept.ignore"'
    source = f"%r = call float @llvm.experimental.constrained.fsub.f32(float %x, float 0.0, {down})"
    assert check(bodies("float (float nofpclass(nan) %x)", source, "ret float %x")).verdict == "incorrect"


def test_a_saved_environment_is_longer_than_its_first_word():
    signature, module = "i32 (ptr %p) strictfp", "declare i32 @fegetenv(ptr)\ndeclare i32 @fesetenv(ptr)"
    edit = "%a = getelementptr i8, ptr %p, i64 28; store i32 1, ptr %a"
    save, restore = (f"call i32 @fe{each}env(ptr %p) strictfp" for each in ("get", "set"))
    forwarded = check(bodies(signature, f"{edit}; {save}; %r = load i32, ptr %a", f"{edit}; {save}; ret i32 1", module))
    assert forwarded.verdict == "incorrect"
    late = check(bodies(signature, f"{edit}; {restore}; ret i32 0", f"{restore}; {edit}; ret i32 0", module))
    assert late.verdict == "unknown"
