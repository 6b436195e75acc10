"""Each kind has a pair of that cause, and each reading of `--practice` a pair that it accepts and a wrong twin."""

import re
from dataclasses import replace

import pytest
from support import REPOSITORY, function, pair

import llfp
from llfp.check import decide as deciding
from llfp.check.result import Kind
from llfp.semantics.rules import PRACTICE

TWO = "float (float noundef %x, float noundef %y)"
POINTERS = "void (ptr noundef %p, ptr noundef %q)"
FLUSHING = '"denormal-fp-math"="preserve-sign,preserve-sign"'
X = "ret float %x"
DECLARATIONS = "declare void @show(float)\ndeclare float @powf(float, float)\ndeclare void @llvm.set.rounding(i32)\n"


def under(attribute, text):
    return text.replace(") {\n", f") {attribute} {{\n")


def constrained(operation, operands, rounding="tonearest", exceptions="ignore"):
    modes = f'metadata !"round.{rounding}", metadata !"fpexcept.{exceptions}"'
    return f"%r = call float @llvm.experimental.constrained.{operation}.f32({operands}, {modes}) strictfp"


def strict(source, target):
    return under("strictfp", pair(source, target))


def copy(size):
    return f"call void @llvm.memcpy.p0.p0.i64(ptr %q, ptr %p, i64 {size}, i1 false); ret void"


def moved(type_):
    return f"%v = load {type_}, ptr %p, align 1; store {type_} %v, ptr %q, align 1; ret void"


def counted(step, signature="float (float noundef %x, i32 noundef %n)"):
    """A pair of loops that apply the two steps to `%a`."""
    body = (
        "entry: br label %loop; loop: %i = phi i32 [0, %entry], [%j, %loop]; %a = phi float [%x, %entry], [%r, %loop];"
        "{}; %j = add i32 %i, 1; %more = icmp slt i32 %j, %n; br i1 %more, label %loop, label %end; end: ret float %r"
    )
    return pair(*map(body.format, step), signature)


def check(text, options=None):
    module = llfp.parse(text + DECLARATIONS)
    return deciding.decide(module.functions["src"], module.functions["tgt"], options or llfp.Options())


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setattr(deciding, "_PRACTICE_SECONDS", 60)
    monkeypatch.setattr(deciding, "_REPAIR_SECONDS", 0)


CLAMP = "%c = fcmp ogt float {0}, 4.0; %r = select i1 %c, float {0}, float 4.0"
MAXNUM = "%r = call float @llvm.maxnum.f32(float {}, float 4.0)"
TIMES_ONE = constrained("fmul", "float %x, float 1.0")
SCALED = "%a = fmul {} float %x, 3.0; %r = fmul {} float %a, 7.0"
QUOTIENT = "%s = call {0} float @llvm.sin.f32(float %x); %c = call {0} float @llvm.cos.f32(float %x);"
QUOTIENT += "%r = fdiv {0} float %s, %c"
TANGENT = "%r = call float @llvm.tan.f32(float %x)"
NINF_ON_THE_DIVISION = pair(
    "%d = fdiv float %x, %y; %r = fneg ninf float %d", "%n = fneg ninf float %x; %r = fdiv ninf float %n, %y", TWO
)

KINDS = [
    (Kind.WRONG_NUMBER, pair("%r = fdiv float %x, 3.0", "%r = fmul float %x, 0x3FD5555560000000")),
    (Kind.WRONG_NUMBER, pair("%r = fadd float %x, 1.0", X)),
    (Kind.ZERO_SIGN, pair("%r = fadd float %x, 0.0", X)),
    (Kind.ZERO_SIGN, pair(*(f"%a = fmul {e} float %x, 2.0; %r = fdiv float 1.0, %a" for e in ("", "nsz")))),
    (Kind.ZERO_SIGN, counted(["%r = fmul float %a, 0.0", "%r = fmul float %a, -0.0"])),
    (Kind.ROUNDING_MODE, strict(constrained("fsub", "float 2.0, float 2.0", "dynamic"), "ret float 0.0")),
    (Kind.DENORMAL_MODE, under(FLUSHING, pair("%r = fmul float %x, 1.0", X))),
    (Kind.POISON_FLAG, NINF_ON_THE_DIVISION),
    (Kind.POISON_FLAG, pair("%r = add i8 %x, 1", "%r = add nsw i8 %x, 1", "i8 (i8 %x)")),
    (Kind.POISON_ATTRIBUTE, function("src", X) + function("tgt", X, "nofpclass(inf) float (float %x)")),
    (Kind.POISON, pair("%r = select i1 %x, i1 %y, i1 false", "%r = and i1 %x, %y", "i1 (i1 %x, i1 %y)")),
    (Kind.UNDEFINED_BEHAVIOUR, function("src", X) + function("tgt", X, "noundef float (float %x)")),
    (
        Kind.BROKEN_PROMISE,
        function("src", "ret ptr %p", "ptr (ptr %p)") + function("tgt", "ret ptr %p", "ptr (ptr captures(none) %p)"),
    ),
    (Kind.SIDE_EFFECT, pair(f"call void @show(float %x); {X}", X)),
    (Kind.ABI, function("src", X) + function("tgt", X).replace("define", "define fastcc")),
    (Kind.EXCEPTIONS, strict(f"{constrained('fadd', 'float %x, float 1.0', exceptions='strict')}; {X}", X)),
    (Kind.ENVIRONMENT, strict(f"call void @llvm.set.rounding(i32 0) strictfp; {X}", X)),
    (Kind.ERRNO, pair("%r = call float @powf(float %x, float 2.0)", "%r = fmul float %x, %x")),
    (Kind.ERROR_BOUND, pair("%r = fdiv float %x, 3.0, !fpmath !{float 1.0}", "%r = fmul float %x, 0x3FD5556000000000")),
    (Kind.MISSING_FLAG, pair(SCALED.format("contract", "contract"), "%r = fmul float %x, 21.0")),
    (Kind.OUTER_FLAG_ONLY, pair(SCALED.format("", "reassoc"), "%r = fmul float %x, 21.0")),
    (Kind.GAINED_LICENCE, pair("%r = fadd float %x, 1.0", "%r = fadd contract float %x, 1.0")),
    (Kind.NAN_BITS, pair(X, "%r = fmul float %x, 1.0")),
    (Kind.SIGNALLING_NAN, strict(TIMES_ONE, X)),
    (Kind.SIGNALLING_NAN, pair(CLAMP.format("%x"), MAXNUM.format("%x"))),
    (Kind.UNDEF, pair("%r = fmul float %x, 2.0", "%r = fadd float %x, %x")),
    (Kind.UNDEF, pair("%r = frem float undef, undef", "ret float undef")),
]


@pytest.mark.parametrize(("kind", "text"), KINDS, ids=[kind for kind, _ in KINDS])
def test_the_kind_names_the_cause(kind, text):
    result = check(text, llfp.Options(advice=False))
    assert (result.verdict, result.kind, result.practice) == ("incorrect", kind, ()), result.reason


def test_each_kind_is_tested_and_described():
    described = re.findall(r"^\| `([a-z][a-z-]*)` \|", (REPOSITORY / "docs/findings.md").read_text(), re.MULTILINE)
    assert described == list(Kind)
    assert {kind for kind, _ in KINDS} == set(Kind)


def test_a_right_pair_has_no_kind():
    assert check(pair("%r = fmul float %x, 1.0", X)).kind is None


REDUCED = "%r = call float @llvm.vector.reduce.fmax.v4f32(<4 x float> %v)"
FILLED = "%v = insertelement <4 x float> splat (float 4.0), float %x, i32 0;"
ACCEPTED = [
    ("--rewrite-flags=outermost", pair(SCALED.format("", "reassoc"), "%r = fmul float %x, 21.0")),
    ("--contract=tangents", pair(QUOTIENT.format("contract"), TANGENT)),
    ("--constrained-nan=plain", strict(TIMES_ONE, X)),
    ("--minnum-snan=quiet", pair(CLAMP.format("%x"), MAXNUM.format("%x"))),
    ("--minnum-snan=quiet", pair(CLAMP.format("%x"), FILLED + REDUCED)),
    ("--noop-flush=optional", under(FLUSHING, pair("%r = fmul float %x, 1.0", X))),
    ("--noop-flush=optional", under(FLUSHING, pair("%r = fsub float -0.0, %x", "%r = fneg float %x"))),
    (
        "--noop-flush=optional",
        under(FLUSHING, pair("%w = fpext float %x to double; %r = fptrunc double %w to float", X)),
    ),
    ("--memcpy=integer", pair(copy(4), moved("i32"), POINTERS)),
    ("--disable-undef-input", pair("%r = fmul float %x, 2.0", "%r = fadd float %x, %x")),
]


@pytest.mark.parametrize(("option", "text"), ACCEPTED, ids=[option for option, _ in ACCEPTED])
def test_a_refutation_names_the_reading_that_accepts_it(option, text):
    refuted, accepted = check(text), check(text, llfp.Options.practice())
    assert (refuted.verdict, refuted.practice) == ("incorrect", (option,))
    assert accepted.verdict.is_right
    assert any(f"it is {accepted.verdict} under --practice" in note and option in note for note in refuted.notes)


def test_a_reduction_may_signal_too():
    assert check(pair(CLAMP.format("%x"), FILLED + REDUCED)).kind is Kind.SIGNALLING_NAN


def test_each_reading_is_tested():
    rules = {f"--{name.replace('_', '-')}={choice}" for name, choice in PRACTICE.items()}
    assert {option for option, _ in ACCEPTED} == {*rules, "--disable-undef-input"}


TWINS = {
    "a flag that makes poison": NINF_ON_THE_DIVISION,
    "a flag on the inner instruction only": pair(SCALED.format("reassoc", ""), "%r = fmul float %x, 21.0"),
    "a tangent with no flag that licenses it": pair(QUOTIENT.format("arcp"), TANGENT),
    "another identity under contract": pair(
        "%a = call contract float @llvm.exp.f32(float %x); %b = call contract float @llvm.exp.f32(float %y);"
        "%r = fmul contract float %a, %b",
        "%s = fadd float %x, %y; %r = call float @llvm.exp.f32(float %s)",
        TWO,
    ),
    "a signalling NaN through a strict operation": strict(TIMES_ONE.replace("ignore", "strict"), X),
    "a maxnum for a select that keeps a NaN": pair(CLAMP.format("%x").replace("ogt", "ugt"), MAXNUM.format("%x")),
    "a maxnum for a maximum": pair(MAXNUM.format("%x").replace("maxnum", "maximum"), MAXNUM.format("%x")),
    "a flush that is added": under(
        FLUSHING, pair(X, "%r = fmul nnan float %x, 1.0", "float (float nofpclass(nan) %x)")
    ),
    "a flush that is lost in arithmetic": under(
        FLUSHING, pair("%r = fmul float 0x3800000000000000, 4.0", "ret float 0x3820000000000000")
    ),
    "a flush that is lost in a comparison": under(
        FLUSHING,
        pair("%r = fcmp oeq float %x, 0.0", "%r = call i1 @llvm.is.fpclass.f32(float %x, i32 96)", "i1 (float %x)"),
    ),
    "a flush by a variable that may be 1": under(
        FLUSHING,
        pair(
            "%r = fmul float %x, %y",
            "%m = fmul float %x, %y; %c = fcmp oeq float %y, 1.0; %r = select i1 %c, float %x, float %m",
            TWO,
        ),
    ),
    "a copy that is cut short": pair(copy(4), moved("i16"), POINTERS),
    "poison that spreads with no copy": pair(moved("<2 x i16>"), moved("i32"), POINTERS),
}


@pytest.mark.parametrize("text", TWINS.values(), ids=TWINS)
def test_practice_still_refutes(text):
    assert check(text, llfp.Options.practice(advice=False)).verdict == "incorrect"
    assert check(text).practice == ()


@pytest.mark.parametrize(
    "text",
    [
        pair("%r = call float @llvm.maxnum.f32(float %x, float 0x7FF4000000000000)", "ret float 0x7FF8000000000000"),
        under(FLUSHING, pair("%r = fmul float %x, 1.0", "%r = fdiv float %x, 1.0")),
        pair(copy(16), copy(16).replace("memcpy", "memmove"), POINTERS),
    ],
)
def test_practice_outlaws_nothing(text):
    assert check(text).verdict == check(text, llfp.Options.practice()).verdict == "correct"


def test_two_readings_are_named_together():
    source = f"{SCALED.format('', 'reassoc').replace('%r', '%b')}; %z = fmul float %y, 2.0; %r = fdiv float %b, %z"
    target = "%b = fmul float %x, 21.0; %z = fadd float %y, %y; %r = fdiv float %b, %z"
    result = check(pair(source, target, "float (float %x, float %y)"))
    assert result.practice == ("--disable-undef-input", "--rewrite-flags=outermost")


def test_a_reading_holds_in_loops():
    text = counted([CLAMP.format("%a"), MAXNUM.format("%a")])
    assert check(text).practice == ("--minnum-snan=quiet",)
    assert check(text, llfp.Options.practice()).verdict == "correct"


def test_a_rule_that_was_chosen_is_kept():
    options = llfp.Options(llfp.Rules(nan="ieee"))
    assert check(pair(CLAMP.format("%x"), MAXNUM.format("%x")), options).verdict == "incorrect"
    assert llfp.Rules.practice(rewrite_flags="all") == replace(llfp.Rules.practice(), rewrite_flags="all")
