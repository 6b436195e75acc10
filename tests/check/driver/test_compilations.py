"""Checking what a run of clang or rustc does."""

import pytest
from support import json_lines, needs, needs_clang, run_cli

import llfp
from llfp.check.decide import decide
from llfp.check.driver.compilations import Compilation
from llfp.ir.toolchain import as_text

pytestmark = needs_clang

C = """
float quarter(float x) { return x / 4; }
float same(float x) { return x * 1.0f; }
double sum(double x, double y) { return (x + 1) + (y + 2); }
"""
CPP = """
template <class T> struct Vec { T x, y; Vec operator+(const Vec &o) const { return {x + o.x, y + o.y}; } };
template <class T> T dot(Vec<T> a, Vec<T> b) { return a.x * b.x + a.y * b.y; }
struct Tagged { char tag; float value; };
void tick();
extern "C" {
double norm(Vec<double> a, Vec<double> b) { return dot(a + b, a + b); }
float guarded(float x) { Vec<float> v{x, x}; tick(); return (v + v).x; }
Tagged fetch(const Tagged *p) { return *p; }
}
"""
TABLE = """
static double data[3] = {1, 2, 3};
static struct series { double *c; int n; } series = {data, 3};
static inline double horner(const struct series *s, double x) {
  double r = 0;
  for (int i = 0; i < s->n; i++) r = r * x + s->c[i];
  return r;
}
__attribute__((noinline)) static double scaled(double x, int unused) { return x / 2; }
__attribute__((noinline)) double poly(double x) { return horner(&series, x); }
double caller(double x) { return poly(x + 1); }
double halves(double x) { return scaled(x, 1); }
"""


def verdicts(tmp_path, name, text, **keywords):
    (path := tmp_path / name).write_text(text)
    return {each.function: each for each in llfp.check(path, jobs=1, **keywords)}


def test_the_compilation_is_checked_and_a_pass_of_it_is_blamed(tmp_path):
    (tmp_path / "a.c").write_text(C)
    done = run_cli("check", "a.c", "--clang-args", "-O3 -ffast-math", "--json", cwd=tmp_path)
    assert [each["verdict"] for each in json_lines(done)] == ["correct", "correct", "allowed"]
    quiet = llfp.Options(llfp.Rules(nan="ieee"))
    found = verdicts(tmp_path, "a.c", C, clang_arguments=["-O2"], options=quiet, functions=["same"])["same"]
    assert found.verdict == "incorrect" and found.notes[-1].startswith("first made wrong by EarlyCSEPass")


def test_the_front_end_works_at_the_level(tmp_path):
    (path := tmp_path / "a.c").write_text("float f(float *p) { float t = *p; return t; }")
    compilation = Compilation(str(path), ()).for_pipelines(["default<O3>"])
    assert "!tbaa" in (text := compilation.front_end()) and "alloca" in text and "noinline" not in text
    assert "alloca" not in compilation.output()
    assert "SROAPass" in as_text(compilation.printed(["-print-changed=quiet"]))
    assert Compilation(str(path), ()).for_pipelines(["sroa,instcombine"]) is None
    assert verdicts(tmp_path, "a.c", C, passes="O3")["quarter"].verdict == "correct"


def test_a_pair_in_the_file_comes_first_and_no_level_is_an_error(tmp_path):
    pair = "float src(float x) { return x + 0.0f; } float tgt(float x) { return x; }"
    assert verdicts(tmp_path, "a.c", pair, clang_arguments=["-O2"])["src"].verdict == "incorrect"
    for arguments in ([], ["-O2", "-O0"]):
        with pytest.raises(llfp.InputError, match="a level such as -O2 in --clang-args"):
            verdicts(tmp_path, "a.c", C, clang_arguments=arguments)


def test_templates_structs_and_cleanups(tmp_path):
    found = verdicts(tmp_path, "a.cpp", CPP, clang_arguments=["-O2"])
    assert found["norm"].verdict.is_right and found["guarded"].verdict == "correct" and found["fetch"].verdict.is_right


def test_a_copy_that_spreads_poison_is_allowed_only_of_a_compilation(tmp_path):
    text = "struct P { float x, y; }; void copy(struct P *a, struct P *b) { *a = *b; }"
    found = verdicts(tmp_path, "a.c", text, clang_arguments=["-O2"])["copy"]
    assert found.verdict == "allowed" and "no poison" in found.reason
    compilation = Compilation(str(tmp_path / "a.c"), ("-O2",))
    assert [each.verdict for each in llfp.check(compilation.front_end(), compilation.output())] == ["incorrect"]


def test_tables_and_callees(tmp_path):
    found = verdicts(tmp_path, "a.c", TABLE, clang_arguments=["-O2"])
    assert {name: each.verdict.is_right for name, each in found.items()} == dict.fromkeys(
        ("poly", "caller", "halves"), True
    )


@pytest.mark.parametrize(("name", "old", "new"), [("caller", "3.000000e+00", "4.0"), ("halves", "5.000000e-01", "2.0")])
def test_a_wrong_callee_leaves_its_caller_unproved(tmp_path, name, old, new):
    (path := tmp_path / "a.c").write_text(TABLE.replace("static double data", "static const double data"))
    compilation = Compilation(str(path), ("-O2",))
    output = compilation.output()
    assert old in output
    source, target = (llfp.parse(each).functions[name] for each in (compilation.front_end(), output.replace(old, new)))
    assert not decide(source, target, llfp.Options(compiled=True, advice=False, timeout=2)).verdict.is_right


def test_a_caller_that_has_not_changed_answers_for_a_callee_that_is_fitted_to_it(tmp_path):
    text = "void note(int); static void inner(int k) { note(k); } void outer(void) { inner(1); inner(2); }"
    found = verdicts(tmp_path, "a.c", text, passes="function(sroa),ipsccp")
    assert list(found) == ["outer"] and found["outer"].verdict != "incorrect"


CATCHES = """
struct Domain {}; struct Range {};
double risky(double); void note(int);
struct Guard { ~Guard() noexcept { note(0); } };
static double inner(double x) { Guard g; try { return risky(x) / 2; } catch (Range &) { return 1; } }
extern "C" double safe(double x) { try { return inner(x); } catch (const Domain &) { return -x; } }
"""


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("", ""),
        ("fneg double", "fadd double 1.0,"),
        ("catch ptr @_ZTI5Range", ""),
        (" cleanup\n", "\n"),
        ("for.p0(ptr nonnull @_ZTI6Domain", "for.p0(ptr nonnull @_ZTI5Range"),
    ],
)
def test_typed_handlers(tmp_path, old, new):
    (path := tmp_path / "a.cpp").write_text(CATCHES)
    compilation = Compilation(str(path), ("-O2",))
    output = compilation.output()
    assert old in output
    options = llfp.Options(advice=False, compiled=True, timeout=1.5 if old else 20)
    [result] = llfp.check(compilation.front_end(), output.replace(old, new), options=options, functions=["safe"])
    assert result.verdict.is_right == (not old), result.reason


@needs("rustc")
def test_rust(tmp_path):
    text = "#[no_mangle] pub fn at(x: &[f32], i: usize) -> f32 { x[i] / 4.0 }"
    assert verdicts(tmp_path, "a.rs", text, rustc_arguments=["-O"])["at"].verdict == "correct"
    with pytest.raises(llfp.InputError, match="rustc failed"):
        verdicts(tmp_path, "a.rs", "fn", rustc_arguments=["-O"])
