"""C loops through LLVM's loop passes. Each shape is proved by a simulation, and its wrong twin is refuted."""

import re
import subprocess
from typing import NamedTuple

import pytest
from support import needs_clang, tool

import llfp
from llfp.check.decide import decide
from llfp.check.judgement import judge
from llfp.check.loops import by_simulation
from llfp.kernel.proof import Proof
from llfp.kernel.sides import Goal
from llfp.solver.ladder import Ladder

pytestmark = needs_clang

CLEAN = "sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,loop-simplify,lcssa,loop(loop-rotate,indvars)"
VECTORISE = "-passes=loop-vectorize -force-vector-width=4 -force-vector-interleave=1"
INTERLEAVE = "-passes=loop-vectorize -force-vector-width=2 -force-vector-interleave=2"
EPILOGUE = "-passes=loop-vectorize -epilogue-vectorization-force-VF=2"
FOLD_TAIL = f"{VECTORISE} -prefer-predicate-over-epilogue=predicate-dont-vectorize"
UNROLL = "-passes=loop-unroll -unroll-runtime -unroll-count=2"
REGROUP = "-fassociative-math -fno-signed-zeros -fno-trapping-math"
STRICT = "-ffp-model=strict"


class Shape(NamedTuple):
    kernel: str
    """The parameters and body of a C function. With `«right|wrong»`, the twin is compiled from the second."""
    passes: str
    shows: str
    """A pattern that only the target has, so that the test notices if LLVM stops making the shape."""
    edit: tuple[str, str] | None = None
    """Otherwise, the twin is the target with the first match of this pattern replaced."""
    flags: str = ""
    verdict: str = "correct"


def output(*command, text):
    return subprocess.run(command, input=text, text=True, capture_output=True, check=True).stdout


def sides(kernel, passes, flags=""):
    """The text of a loop in canonical form, and of what the passes make of it."""
    options = f"--target=x86_64-linux-gnu -mavx2 -O2 -ffp-contract=off {flags} -Xclang -disable-llvm-passes"
    written = output(tool("clang"), *options.split(), "-S", "-emit-llvm", "-xc", "-", "-o", "-", text=kernel)
    source = output(tool("opt"), "-S", f"-passes={CLEAN}", text=written)
    return source, output(tool("opt"), "-S", *passes.split(), text=source)


def functions(*modules):
    return (llfp.parse(each).functions["f"] for each in modules)


def decided(source, target):
    return decide(*functions(source, target), llfp.Options(timeout=60, advice=False))


def over(body, parameters="float *restrict a, float *b", head="int i = 0; i < n; i++"):
    return f"void f({parameters}, int n) {{ for ({head}) {{ {body}; }} }}"


def reducing(step, start="0", type_="float"):
    return f"{type_} f({type_} *a, long n) {{ {type_} s = {start}; for (long i = 0; i < n; i++) {step}; return s; }}"


MAP, IN_PLACE = over("a[i] = b[i] * 3"), over("a[i] = b[i] * 3", "float *a, float *b")
SUM = reducing("s += a[i]")
FIXED = "float a[COUNT], b[COUNT]; void f(void) { for (int i = 0; i < COUNT; i++) a[i] = b[i] * 3; }"
SKIP_REMAINDER = r"br i1 %cmp\.n,", "br i1 true,"

SHAPES = {
    "vector body": Shape(
        MAP, VECTORISE, "fmul <4 x float>", (r"splat \(float 3\S+\)", "<float 3.0, float 3.0, float 2.0, float 3.0>")
    ),
    "remainder": Shape(over("a[i] += b[i]"), VECTORISE, "scalar.ph", SKIP_REMAINDER),
    "least count": Shape(over("a[i] = -b[i]"), VECTORISE, "min.iters", (r"(min.iters.check = .*), 4", r"\1, 3")),
    "interleaving": Shape(MAP, INTERLEAVE, r"(?s)store <2 x.*store <2 x", (r"(float, ptr %\w+, i\d+) 2\n", r"\1 1\n")),
    "vector epilogue": Shape(
        MAP, EPILOGUE, "fmul <2 x float>", (r"(vec.epilog.resume.val = phi i64 \[) %n.vec", r"\1 %wide.trip.count")
    ),
    "distance check": Shape(IN_PLACE, VECTORISE, "diff.check", (r"(diff.check = .*), \d+", r"\1, 4")),
    "overlap check": Shape(
        over("a[i] += b[i]", "float *a, float *b"), VECTORISE, "LVerDomain", ("br i1 %found.conflict", "br i1 false")
    ),
    "tail folding": Shape(MAP, FOLD_TAIL, "masked.store", ("icmp ule <4 x", "icmp ult <4 x")),
    "conditional store": Shape(over("if (b[i] «>|>=» 0) a[i] = b[i]"), VECTORISE, "masked.store"),
    "conditional copy under fast-math": Shape(
        over("if (a[i] «>|<» 0) a[i] = b[i]"), VECTORISE, "masked.load", None, "-ffast-math"
    ),
    "strided": Shape(
        over("a[i] = b[2 * i] - b[2 * i + 1]"), VECTORISE, "strided.vec", ("i32 5, i32 7", "i32 7, i32 5")
    ),
    "reversed": Shape(
        over("a[i] = b[n - 1 - i]"), VECTORISE, "%reverse", ("i32 3, i32 2, i32 1, i32 0", "i32 3, i32 1, i32 2, i32 0")
    ),
    "downward": Shape(over("a[i] = b[i] + 1", head="int i = n - 1; i «>=|>» 0; i--"), VECTORISE, "%reverse"),
    "gathered": Shape(
        over("a[i] = b[k[i]]", "float *restrict a, float *b, int *k"), VECTORISE, "insertelement <4 x float>",
        (r"(insertelement <4 x float> .*, i\d+) 3", r"\1 2"),
    ),
    "counter as a value": Shape(
        "void f(float *a, int n) { for (int i = 0; i < n; i++) a[i] = i; }", VECTORISE, "vec.ind",
        (r"splat \(i32 4\)", "splat (i32 3)"),
    ),
    "first-order recurrence": Shape(
        "void f(float *restrict a, float *b, float t, long n) {"
        " for (long i = 0; i < n; i++) { float x = b[i]; a[i] = x - t; t = x; } }",
        VECTORISE, "vector.recur", ("<i32 3, i32 4, i32 5, i32 6>", "<i32 2, i32 4, i32 5, i32 6>"),
    ),
    "unrolled early exit": Shape(
        "long f(float *a, float x, long n) { for (long i = 0; i < n; i++) if (a[i] «>|>=» x) return i; return -1; }",
        f"{UNROLL} -unroll-runtime-multi-exit", r"(?s)fcmp.*fcmp",
    ),
    "nest": Shape(
        over("for (int j = 0; j < n; j++) a[i * n + j] = b[j] * 3"), VECTORISE, "fmul <4 x float>", SKIP_REMAINDER
    ),
    "loops in a row": Shape(
        "void f(float *restrict a, float *restrict b, long n) {"
        " for (long i = 0; i < n; i++) a[i] = b[i] + 1; for (long i = 0; i < n; i++) b[i] = a[i] «*|+» 3; }",
        VECTORISE, "(?s)fadd <4 x float>.*fmul <4 x float>",
    ),
    "constant count": Shape(FIXED.replace("COUNT", "67"), VECTORISE, "fmul <4 x", (r"(phi i64 \[) 64", r"\1 65")),
    "unrolling": Shape(SUM, UNROLL, r"\.epil", (r"br i1 %lcmp\.mod,", "br i1 false,")),
    "full unrolling": Shape(
        "void f(float *a) { for (int i = 0; i < «5|4»; i++) a[i + 1] = a[i] * 3; }", "-passes=loop-unroll-full",
        "(?s)fmul.*fmul",
    ),
    "unrolled calls": Shape(
        "void show(float); " + over("show(a[i])", "float *a"), UNROLL, r"\.epil", (r"br i1 %lcmp\.mod,", "br i1 false,")
    ),
    "count of 64 bits": Shape(
        "void f(float *a, unsigned long n) { for (unsigned long i = 0; i «<|<=» n; i++) a[i] *= 3; }", "-O2", "<8 x"
    ),
    "memset of 64 bits": Shape(
        "void f(float *a, long n) { for (long i = 0; i < n; i++) a[i] = «0|1»; }", "-O2", "memset"
    ),
    "memmove": Shape(over("a[i] = a[i + «1|2»]", "float *a"), "-O2", "memmove"),
    "sparse rows": Shape(
        over("float s = 0; for (int j = k[i]; j < k[i + 1]; j++) s «+|-»= b[j]; a[i] = s", "float *a, float *b, int*k"),
        "-O2", r"\.prol",
    ),
    "chosen array": Shape(
        over("if (c «>|>=» 0) a[i] = 1; else b[i] = 2", "float *a, float *b, int c"), "-O2", r"\.epil"
    ),
    "peeling": Shape(
        over("a[i] = i ? b[i] : 1"), "-passes=loop-unroll -unroll-force-peel-count=1", r"\.peel",
        (r"\[ [\w%.]+, (%[\w.]+\.peel\.newph)", r"[ 2, \1"),
    ),
    "unswitching": Shape(
        over("if (c) a[i] = b[i] + 1; else a[i] *= 3", "float *a, float *b, int c"),
        "-passes=loop-mssa(simple-loop-unswitch<nontrivial>)", r"\.us\b", ("icmp eq i32 %2, 0", "icmp sle i32 %2, 0"),
    ),
    "promotion": Shape(over("*a += b[i]"), "-passes=loop-mssa(licm)", r"\.promoted", (r"\[ %\.promoted,", "[ 0.0,")),
    "memset": Shape(over("a[i] = 0", "float *a"), "-passes=loop(loop-idiom,loop-deletion)", "memset", ("i8 0", "i8 1")),
    "memcpy": Shape(
        over("a[i] = b[i]"), "-passes=loop(loop-idiom,loop-deletion)", "memcpy", (r"(shl .*), 2", r"\1, 3")
    ),
    "strength reduction": Shape(
        over("a[2 * i] = b[i]"), "-passes=loop-reduce", "scevgep", (r"(shl .*), 3", r"\1, 2")
    ),
    "integer reduction": Shape(
        reducing("s += a[i]", type_="unsigned"), VECTORISE, "reduce.add", (r"\[ zeroinitializer,", "[ splat (i32 1),")
    ),
    "ordered reduction": Shape(
        SUM, f"{VECTORISE} -force-ordered-reductions -hints-allow-reordering=false", "call float @llvm.vector",
        (r"(call float @llvm.vector.reduce.fadd.v4f32\(float) %vec.phi", r"\1 0.0"),
    ),
    "regrouped sum": Shape(SUM, VECTORISE, "reduce.fadd", SKIP_REMAINDER, REGROUP, "allowed"),
    "regrouped dot product": Shape(
        reducing("s += a[i] * a[i]", "«0|1»"), INTERLEAVE, "bin.rdx", None, "-ffast-math", "allowed"
    ),
    "regrouped product": Shape(reducing("s *= a[i]", "«1|2»"), VECTORISE, "reduce.fmul", None, REGROUP, "allowed"),
    "regrouped maximum": Shape(
        reducing("s = a[i] > s ? a[i] : s"), VECTORISE, "reduce.fmax",
        (r"reduce\.fmax(.v4f32\(<4 x float> %)", r"reduce.fmin\1"), "-ffast-math", "allowed",
    ),
    "maximum that stops at a NaN": Shape(
        reducing("s = __builtin_fmaxf(s, a[i])", "-9"), INTERLEAVE, "fcmp uno",
        (r"(%rdx.minmax = .*)maxnum", r"\1minnum"),
    ),
    "float counter": Shape(
        "float f(float *a, float d, int n) { float x = 1; for (int i = 0; i < n; i++) a[i] = x, x += d; return x; }",
        INTERLEAVE, "%induction", (r"(fmul fast .* splat \(float) 2.0+e\+00", r"\1 3.0"), "-ffast-math", "allowed",
    ),
    "float counter with an inexact step": Shape(
        "void f(float *a, int n) { float x = 0; for (int i = 0; i < n; i++) { a[i] *= x; x += «0.1f|0.11f»; } }",
        VECTORISE, "vec.ind", None, "-ffast-math", "allowed",
    ),
    "speculated load": Shape(
        "float a[64], b[64], c[64]; void f(void) { for (int i = 0; i < 64; i++) if (b[i] «>|<» 0) a[i] = c[i]; }",
        VECTORISE, "masked.store",
    ),
    "stored pointer": Shape(
        "float *last; void f(float *a, int n) { last = a «|+ 1»; for (int i = 0; i < n; i++) a[i] += 1; }",
        VECTORISE, "fadd <4 x",
    ),
    "stride from memory": Shape(
        "void f(float *a, int *p, int n) { int k = *p; for (int i = 0; i < n; i++) a[i * k] += 1; }",
        VECTORISE, "ident.check", (r"(ident.check = .*), 1", r"\1, 2"),
    ),
    "values that are kept for two iterations": Shape(
        over("a[i + 2] = a[i] «+|-» a[i + 1] + a[i + 3]", "float *a"), "-O2", r"\.pre",
    ),
    "unrolled outer loop": Shape(
        "void f(float a[][99], int m, int n) {"
        " for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) a[i][j] = «0|1»; }", "-O3", "(?s)memset.*memset",
    ),
    "store of what was there": Shape(
        over("float x = a[i]; if (c) x *= 3; else x = «x|-x»; a[i] = x", "float *a, int c"), "-O3", "fmul <8 x",
    ),
    "strict loop": Shape(MAP, UNROLL, r"\.epil", ("round.dynamic", "round.upward"), STRICT),
    "strict sum": Shape(SUM, UNROLL, r"\.epil", ("constrained.fadd", "constrained.fsub"), STRICT),
    "whole pipeline": Shape(over("a[i] = a[i] «+|-» 3 * b[i]", "double *a, double *b"), "-O2", "<4 x double>"),
}  # fmt: skip


@pytest.mark.parametrize("name", SHAPES)
def test_a_shape_is_proved_and_its_twin_refuted(name):
    kernel, passes, shows, edit, flags, verdict = SHAPES[name]
    right, wrong = (re.sub(r"«(.*?)\|(.*?)»", choice, kernel) for choice in (r"\1", r"\2"))
    source, target = sides(right, passes, flags)
    assert re.search(shows, target) and not re.search(shows, source)
    result = decided(source, target)
    assert (result.verdict, result.method) == (verdict, "simulation"), (result.reason, result.notes)

    twin = re.sub(*edit, target, count=1) if edit else sides(wrong, passes, flags)[1]
    assert twin != target
    result = decided(source, twin)
    assert result.verdict == "incorrect", (result.reason, result.notes)


def test_a_count_too_large_to_run_is_proved_only_if_no_element_is_missed():
    source, target = sides(FIXED.replace("COUNT", "32000003"), VECTORISE)
    twin = re.sub(r"(phi i64 \[) 32000000", r"\1 32000001", target)
    found = []
    for each in (target, twin):
        goal = Goal(*functions(source, each), llfp.Options())
        found.append(isinstance(by_simulation(goal, Ladder.within(60), judge), Proof))
    assert found == [True, False]


@pytest.mark.parametrize("step", ["s += a[i]", "s *= a[i]"])
def test_regrouping_without_its_flag_is_refuted(step):
    flagged = sides(reducing(step, "1"), VECTORISE, REGROUP)
    source, target = (re.sub(r'\b(reassoc|nsz) |"no-signed-zeros-fp-math"="true"', "", each) for each in flagged)
    assert "vector.reduce" in target
    result = decided(source, target)
    assert (result.verdict, result.method) == ("incorrect", "running"), result.reason


@pytest.mark.parametrize(("flags", "verdict"), [(REGROUP, "allowed"), ("", "incorrect")])
def test_a_small_nest_that_is_interchanged_is_followed_to_its_end(flags, verdict):
    nest = "for (int i = 0; i < 9; i++) for (int j = 0; j < 9; j++)"
    kernel = "float f(float a[9][9]) {{ float s = 0; " + nest + " s += {}; return s; }}"
    source, target = (sides(kernel.format(each), "-passes=verify", flags)[0] for each in ("a[j][i]", "a[i][j]"))
    assert decided(source, target).verdict == verdict


def test_the_scopes_of_a_versioned_loop_in_a_nest_are_read_for_one_entry():
    nest = over("for (int j = 0; j < n; j++) a[i * n + j] += b[j]", "float *a, float *b")
    result = decided(*sides(nest, VECTORISE))
    assert result.verdict == "correct" and "read as speaking of one entry" in result.notes[0]


def test_only_the_c_library_may_gain_promises():
    declared = "int puts(const char *), printf(const char *, ...); "
    source, target = sides(declared + over("puts(s); printf(s, a[i] *= 3)", "float *a, char *s"), "-O2")
    assert decided(source, target).verdict == "correct"
    assert not decided(*(each.replace("@puts", "@mine") for each in (source, target))).verdict.is_right
    assert not decided(source, re.sub(r"(declare .*@puts.*) #\d+", r"\1 memory(none)", target)).verdict.is_right


def test_a_phi_that_is_never_used_is_passed_over():
    source, target = sides(MAP, VECTORISE)
    unused = re.sub(r"(  %\S+ = phi i64 (.*)\n)", r"\1  %unused = phi i64 \2\n", source, count=1)
    assert unused != source and decided(unused, target).method == "simulation"
