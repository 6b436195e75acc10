import json
import random
import re
from xml.etree import ElementTree

import pytest
from support import function, needs, needs_llvm, run_cli

import llfp
from llfp.analysis.schedule import block_timings, schedule_function
from llfp.backend import Kind, deps
from llfp.backend.latencies import GENERIC, Latencies
from llfp.ir import copy_function, parse, print_module
from llfp.ir.toolchain import run_opt

DECLARATIONS = """
@g = global float 0.0
declare i32 @fesetround(i32)
declare i32 @fegetround()
declare i32 @fetestexcept(i32)
declare i32 @feclearexcept(i32)
declare i32 @feraiseexcept(i32)
declare i32 @feenableexcept(i32)
declare i32 @fedisableexcept(i32)
declare i32 @feholdexcept(ptr)
declare i32 @feupdateenv(ptr)
declare void @opaque()
declare void @leak(ptr)
declare void @stall() memory(none) nounwind
declare void @by_value(ptr byval(float)) memory(none) nounwind willreturn
declare float @sqrtf(float)
"""
PARAMETERS = "float %x, float %y, ptr %p, ptr %q, ptr noalias %own, i32 %n"
STRICT = ("round.dynamic", "fpexcept.strict")


def op(name, result="%a", operands="float %x, float %y", words=STRICT, type_="float"):
    metadata = ", ".join(f'metadata !"{word}"' for word in words)
    return f"{result} = call {type_} @llvm.experimental.constrained.{name}.f32({operands}, {metadata}) strictfp"


def call(name, argument="", result="%c"):
    return f"{result} = call i32 @{name}({argument}) strictfp"


def built(*lines, strict=True, returns="void"):
    ending = [] if lines[-1].startswith("ret") else ["ret void"]
    body = "\n".join([*lines, *ending])
    text = f"define {returns} @f({PARAMETERS}) {'strictfp' * strict} {{\n{body}\n}}\n{DECLARATIONS}"
    return parse(text).functions["f"]


def kinds(graph, source, target):
    return {str(each.kind) for each in graph.edges if (each.source, each.target) == (source, target)}


def verdicts(pairs):
    return [
        str(each.verdict)
        for each in llfp.check_functions(pairs, options=llfp.Options(timeout=60, undef_inputs=False), jobs=1)
    ]


def reordered(source, order):
    target = copy_function(source)
    [block] = target.blocks
    block.instructions = [block.instructions[each] for each in order]
    return target


def random_order(graph, rng, without=None):
    left, order = list(range(len(graph.nodes) - 1)), []
    edges = [each for each in graph.edges if each.kind is not without]
    while left:
        order.append(rng.choice([n for n in left if not any(e.target == n and e.source in left for e in edges)]))
        left.remove(order[-1])
    return [*order, len(graph.nodes) - 1]


SET_ROUND, TEST = call("fesetround", "i32 2048"), call("fetestexcept", "i32 61")
CLEAR, ENABLE = call("feclearexcept", "i32 61"), call("feenableexcept", "i32 4")
OPAQUE = "call void @opaque() strictfp"
IGNORE, MAY_TRAP = ("round.dynamic", "fpexcept.ignore"), ("round.dynamic", "fpexcept.maytrap")
COMPARE = op("fcmps", words=("olt", "fpexcept.strict"), type_="i1")


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (op("fdiv"), op("fmul", "%b"), ""),
        (op("fdiv"), SET_ROUND, "rounding"),
        (op("fdiv"), call("fegetround"), ""),
        (op("fdiv"), TEST, "flags"),
        (op("fdiv"), CLEAR, "flags"),
        (op("fdiv"), ENABLE, "trap"),
        (op("fdiv"), call("feraiseexcept", "i32 1"), ""),
        (op("fdiv"), OPAQUE, "rounding flags trap"),
        (op("fdiv"), "call void @stall() strictfp", "trap"),
        (op("fdiv"), "store float %x, ptr %p", ""),
        (op("fdiv"), "call void @llvm.reset.fpmode() strictfp", "rounding trap"),
        (op("fdiv"), "%e = call i256 @llvm.get.fpenv.i256() strictfp", "flags"),
        (op("fdiv", words=MAY_TRAP), TEST, "flags"),
        (op("fdiv", words=MAY_TRAP), ENABLE, "trap"),
        (op("fdiv", words=IGNORE), TEST, ""),
        (op("fdiv", words=IGNORE), ENABLE, ""),
        (op("fdiv", words=IGNORE), SET_ROUND, "rounding"),
        (op("fdiv", words=("round.upward", "fpexcept.ignore")), SET_ROUND, "rounding"),
        (call("feclearexcept", "i32 4", "%a"), ENABLE, "trap"),
        (COMPARE, SET_ROUND, ""),
        (COMPARE, TEST, "flags"),
        ("%a = fadd float %x, %y", SET_ROUND, "rounding"),
        ("%a = fneg float %x", OPAQUE, ""),
        ("%a = call i1 @llvm.is.fpclass.f32(float %x, i32 3) strictfp", OPAQUE, ""),
        ("%a = call float @sqrtf(float %x) strictfp", TEST, "flags"),
        (call("fetestexcept", "i32 1", "%a"), TEST, ""),
        ("store float %x, ptr %p", "%v = load float, ptr %q", "memory"),
        ("store float %x, ptr %own", "%v = load float, ptr %q", ""),
        ("store float %x, ptr @g", "store float %x, ptr %q", "memory"),
        ("%u = load float, ptr %p", "%v = load float, ptr %q", ""),
        ("%u = load volatile float, ptr %p", "%v = load volatile float, ptr %own", "memory"),
        ("store float %x, ptr %p", "call void @by_value(ptr byval(float) %p)", "memory"),
        ("store float %x, ptr %own", "fence seq_cst", "memory"),
    ],
)
def test_edges_between_two_instructions_in_either_order(first, second, expected):
    assert kinds(deps(built(first, second)), 0, 1) == set(expected.split())
    assert kinds(deps(built(second, first)), 0, 1) == set(expected.split())


def test_plain_code_is_free_of_calls():
    graph = deps(built("%a = fdiv float %x, %y", "call void @opaque()", "%b = fdiv float %y, %x", strict=False))
    assert not graph.edges
    assert [each.speculatable for each in graph.nodes] == [True, False, True, False]


def test_offsets_and_locals_separate_accesses():
    graph = deps(
        built(
            "%private = alloca [4 x float]",
            "%shared = alloca float",
            "%second = getelementptr [4 x float], ptr %private, i64 0, i64 1",
            "store float %x, ptr %private",
            "store float %x, ptr %second",
            "store float %x, ptr %shared",
            "call void @leak(ptr %shared)",
            "%wide = load double, ptr %private",
        )
    )
    assert {(e.source, e.target) for e in graph.edges if e.kind is Kind.MEMORY} == {(5, 6), (3, 7), (4, 7)}


def test_accesses_to_one_object_are_ordered_just_where_they_share_a_byte():
    """A store to the very same bytes stands in for all that came before it."""
    rng = random.Random(0)
    accesses = [(rng.random() < 0.5, rng.randrange(-20, 40), rng.choice([1, 4, 16])) for _ in range(150)]
    lines = []
    for n, (stores, offset, size) in enumerate(accesses):
        lines += [f"%a{n} = getelementptr i8, ptr %p, i64 {offset}"]
        lines += [f"store i{8 * size} 0, ptr %a{n}" if stores else f"%v{n} = load i{8 * size}, ptr %a{n}"]
    touched = [set(range(offset, offset + size)) for _, offset, size in accesses]
    expected = {
        (2 * a + 1, 2 * b + 1)
        for b in range(len(accesses))
        for a in range(b)
        if touched[a] & touched[b]
        and (accesses[a][0] or accesses[b][0])
        and (True, *accesses[a][1:]) not in accesses[a + 1 : b]
    }
    assert {(e.source, e.target) for e in deps(built(*lines)).edges if e.kind is Kind.MEMORY} == expected


def test_a_dynamic_local_is_not_used_after_it_is_freed():
    lines = ("%top = call ptr @llvm.stacksave.p0()", "%v = alloca float, i32 %n", "store float %x, ptr %v")
    graph = deps(built(*lines, "call void @llvm.stackrestore.p0(ptr %top)"))
    assert kinds(graph, 0, 1) == kinds(graph, 2, 3) == {"memory"}


def test_edges_across_blocks_and_round_loops():
    graph = deps(
        built(
            "entry:", SET_ROUND, "br label %loop",
            "loop:", "%i = phi i32 [0, %entry], [%next, %loop]",
            op("fdiv"), op("fdiv", "%b", words=IGNORE),
            "%at = getelementptr float, ptr %p, i32 %i", "%ahead = getelementptr float, ptr %at, i32 1",
            "%v = load float, ptr %at", "store float %a, ptr %ahead",
            "%next = add i32 %i, 1", "%again = icmp ult i32 %next, %n", "br i1 %again, label %loop, label %done",
            "done:", call("fetestexcept", "i32 4", "%t"),
        )
    )  # fmt: skip
    found = {(each.source, each.target, str(each.kind), each.carried) for each in graph.edges}
    assert found >= {
        (0, 3, "rounding", False), (0, 4, "rounding", False), (3, 12, "flags", False), (11, 3, "trap", True),
        (8, 7, "memory", True), (9, 2, "data", True),
    }  # fmt: skip
    assert (7, 8, "memory", False) not in found
    assert not kinds(graph, 11, 4)
    assert [graph.nodes[each].speculatable for each in (3, 4)] == [False, True]


def random_function(rng):
    """Each result is kept in the value returned, so that no wrong order goes unseen."""
    lines, floats, results = ["%env = alloca [32 x i8]"], ["%x", "%y"], []
    for number in range(7):
        name, pointer = f"%v{number}", rng.choice(["%p", "%q", "@g"])
        operands = f"float {rng.choice(floats)}, float {rng.choice(floats)}"
        words = rng.choice([STRICT] * 5 + [MAY_TRAP, IGNORE])
        line = rng.choice(
            [op(rng.choice(["fadd", "fmul", "fdiv"]), name, operands, words)] * 7
            + [op("maximum", name, operands, words[1:]), f"{name} = load float, ptr {pointer}"]
            + [f"store float {rng.choice(floats)}, ptr {pointer}", OPAQUE, call("fegetround", "", name)]
            + [call("fesetround", f"i32 {rng.choice([0, 1024, 2048])}", name)]
            + [call(f"fe{each}except", "i32 61", name) for each in ("test", "clear", "enable", "disable")]
            + [call("feraiseexcept", "i32 32", name), call("feholdexcept", "ptr %env", name)]
        )
        lines.append(line)
        if line.startswith(name):
            results.append(("i32" if "call i32" in line else "float", name))
            floats += [name] * (results[-1][0] == "float")
    type_, previous = "{" + ", ".join(each for each, _ in results) + "}", "zeroinitializer"
    for place, (field, name) in enumerate(results):
        lines.append(f"%r{place} = insertvalue {type_} {previous}, {field} {name}, {place}")
        previous = f"%r{place}"
    return built(*lines, f"ret {type_} {previous}", returns=type_)


def test_the_graph_is_enough():
    rng, pairs = random.Random(1), []
    for _ in range(25):
        source = random_function(rng)
        graph, scheduled = deps(source), copy_function(source)
        pairs += [(source, reordered(source, random_order(graph, rng))) for _ in range(2)]
        pairs += [(source, scheduled)] * bool(schedule_function(scheduled, GENERIC))
    assert len(pairs) > 60
    assert set(verdicts(pairs)) == {"correct"}


NEEDED = {
    Kind.ROUNDING: (op("fadd"), SET_ROUND, "store float %a, ptr %p"),
    Kind.FLAGS: (op("fdiv"), CLEAR),
    Kind.TRAP: (op("fdiv"), ENABLE),
    Kind.MEMORY: ("store float %x, ptr %p", "store float %y, ptr %q"),
    Kind.CONTROL: ("call void @stall() strictfp", "%d = udiv i32 1, %n"),
}


@pytest.mark.parametrize("kind", NEEDED)
def test_each_kind_of_edge_is_needed(kind):
    source, rng = built(*NEEDED[kind]), random.Random(0)
    graph = deps(source)
    kept, dropped = ({tuple(random_order(graph, rng, without)) for _ in range(40)} for without in (None, kind))
    assert set(verdicts([(source, reordered(source, order)) for order in kept])) == {"correct"}
    assert set(verdicts([(source, reordered(source, order)) for order in dropped - kept])) == {"incorrect"}


def test_data_edges_are_needed():
    source, rng = built("%a = fneg float %x", "%b = fneg float %a"), random.Random(0)
    assert (1, 0, 2) in {tuple(random_order(deps(source), rng, Kind.DATA)) for _ in range(20)}
    with pytest.raises(llfp.InputError):
        built("%b = fneg float %a", "%a = fneg float %x").blocks  # noqa: B018


def test_what_may_trap_must_not_be_speculated():
    def guarded(words, hoisted):
        division = op("fdiv", words=words)
        entry = [division] * hoisted + ["%go = icmp ne i32 %n, 0", "br i1 %go, label %then, label %end"]
        return built(*entry, "then:", *[division] * (not hoisted), "store float %a, ptr %p", "br label %end", "end:")

    assert kinds(deps(guarded(STRICT, False)), 1, 2) == kinds(deps(guarded(MAY_TRAP, False)), 1, 2) == {"trap"}
    assert not kinds(deps(guarded(IGNORE, False)), 1, 2)
    pairs = [(guarded(words, False), guarded(words, True)) for words in (STRICT, MAY_TRAP, IGNORE)]
    assert verdicts(pairs) == ["incorrect", "incorrect", "correct"]


def cycles(function, latencies=GENERIC):
    [timing] = block_timings(function, latencies).values()
    return timing.cycles(range(len(timing.durations)), latencies.width)


CHAIN = (op("fadd"), op("fadd", "%b", "float %a, float %y"), op("fdiv", "%d"))


def test_schedule_starts_the_slow_operation_first_and_then_rests():
    f = built(*CHAIN)
    assert cycles(f) == 4 + 11
    assert schedule_function(f, GENERIC) == 4
    assert [each.name for each in f.instructions()] == ["d", "a", "b", None]
    assert cycles(f) == 11
    assert not schedule_function(f, GENERIC)


def test_a_long_block_is_scheduled_in_regions_that_keep_every_edge():
    lines = ["%p0 = getelementptr float, ptr %p, i32 %n"]
    for n in range(150):
        lines += [
            f"%p{n + 1} = getelementptr float, ptr %p{n}, i32 1",
            f"%v{n} = load float, ptr %p{n + 1}",
            op("fdiv", f"%d{n}", f"float %v{n}, float %y"),
            f"store float %d{n}, ptr {f'%p{n}' if n % 7 else '%q'}",
            *[call("fetestexcept", "i32 1", f"%t{n}")] * (n % 11 == 0),
        ]
    f = built(*lines)
    graph, before = deps(f), list(f.instructions())
    assert schedule_function(f, GENERIC)
    place = {each: at for at, each in enumerate(f.instructions())}
    assert all(place[before[each.source]] < place[before[each.target]] for each in graph.edges)
    assert list(place)[-50:] != before[-50:]


def test_schedule_follows_the_latencies_and_the_edges(tmp_path):
    (tmp_path / "l.json").write_text('{"fdiv.float": 0}')
    assert not schedule_function(built(*CHAIN), Latencies.read(tmp_path / "l.json"))
    assert not schedule_function(built(*CHAIN[:2], SET_ROUND, CHAIN[2]), GENERIC)


@needs("clang", "opt")
def test_scheduled_c_with_debug_information_is_valid(tmp_path):
    (tmp_path / "k.c").write_text(
        "double h(double);\n"
        "double f(double *a, int n, double x, double y) {\n"
        "  double s = 0;\n"
        "  for (int i = 0; i < n; i++) { double t = a[i] + x; double u = t + y; double q = a[i] / y; s += u * q; }\n"
        "  return s; }\n"
        "double g(double x) { double t = x + 1, u = t + 2, q = 3 / x; __attribute__((musttail)) return h(u * q); }\n"
    )
    module = llfp.read(tmp_path / "k.c", ["-O1", "-ffp-model=strict", "-fno-discard-value-names"], debug=True)
    records = lambda text: re.findall(r"#dbg_value\(.*?, (![0-9]+)", text)  # noqa: E731
    assert all(schedule_function(module.functions[name], GENERIC) for name in "fg")
    assert records(print_module(module)) == records(module.text) != []
    assert "musttail" in run_opt(print_module(module), ["-passes=verify"])


@needs_llvm
def test_scheduled_numbered_values_are_valid():
    module = parse(
        function("f", "%1 = fadd float %x, %x; %2 = fadd float %1, %x; %3 = fdiv float %x, %x; ret float %3")
    )
    assert schedule_function(module.functions["f"], GENERIC)
    assert "%1 = fdiv" in run_opt(print_module(module), ["-passes=verify"])


@pytest.fixture
def file(tmp_path):
    source = built(op("fdiv", '%"a\\22<b>&lt;\\1B"'), SET_ROUND)
    (tmp_path / "f.ll").write_text(source.module.text)
    return tmp_path / "f.ll"


def test_text_and_json(file):
    text = run_cli("deps", file, "--function", "f").stdout
    assert re.search(r"after 0 +rounding +%.* reads the rounding mode, and %c may change the rounding mode", text)
    record = json.loads(run_cli("deps", file, "--json").stdout)
    assert [(each["source"], each["target"], each["kind"]) for each in record["edges"]] == [(0, 1, "rounding")]
    assert [each["line"] for each in record["nodes"]] == [2, 3, 4]


@needs("dot")
def test_svg_shows_names_as_text(file, tmp_path):
    assert run_cli("deps", file, "-o", tmp_path / "f.svg").returncode == 0
    texts = [each.text for each in ElementTree.parse(tmp_path / "f.svg").iter() if each.tag.endswith("text")]
    assert "rounding" in texts
    assert any(each.startswith('%"a\\22<b>&lt;\\1B" = call') for each in texts)


def test_bad_input(file, tmp_path):
    assert "apt install graphviz" in run_cli("deps", file, "--svg", env={"PATH": str(tmp_path)}).stderr
    assert "@g is not defined" in run_cli("deps", file, "--function", "g").stderr
    assert "dot -Tpng" in run_cli("deps", file, "-o", tmp_path / "f.png").stderr
    assert "this is not JSON" in run_cli("deps", file, "--latencies", file).stderr
    done = run_cli("deps", "-", input=function("bad", "%r = fneg float %z") + function("good", "%r = fneg float %x"))
    assert done.returncode == 2
    assert "@good: 2 instructions" in done.stdout
