"""What a simulation knows of calls, and of the memory around them. Each right twin is proved, and no wrong one."""

import pytest
from case import twins
from kernel.simulation.test_checks import MODULE, SIGNATURE, loop, proof_of

from llfp.check.result import Verdict
from llfp.errors import UnsupportedError
from llfp.ir import parse
from llfp.kernel.options import Options
from llfp.kernel.proof import Proof, simulation
from llfp.kernel.sides import Goal
from llfp.solver.ladder import Ladder
from llfp.tactics.alignment import Alignment

EXTRA = """
target triple = "x86_64-unknown-linux-gnu"
@cell = global float 0.0, align 4
@gappy = constant [2 x i32] [i32 undef, i32 1], align 4
@whole = constant [2 x i32] [i32 2, i32 1], align 4
@slot = global ptr null
declare void @keep(ptr)
declare void @fill(ptr captures(none))
declare ptr @pass(ptr captures(ret: address, provenance))
declare ptr @line(ptr captures(none))
declare ptr @same(ptr returned captures(none))
declare void @copy(ptr byval(float))
declare void @look() memory(read)
declare void @put(ptr captures(none)) nounwind willreturn memory(argmem: write)
declare void @fail() memory(errnomem: write)
declare range(i32 0, 4) i32 @status()
declare noundef i1 @sure()
declare noalias ptr @malloc(i64)
declare noalias ptr @calloc(i64, i64)
declare ptr @other(i64)
declare extern_weak void @absent()
declare float @logf(float)
!8 = !{!"int", !5, i64 0}
!9 = !{!8, !8, i64 0}
!llvm.errno.tbaa = !{!9}
"""
LOCAL, TICK, SHOW = "%t = alloca [1 x float], align 4", "call void @tick()", "call void @show(float %v)"
START, END = (f"call void @llvm.lifetime.{each}.p0(ptr %t)" for each in ("start", "end"))
FILL, KEEP = (f"call void @{each}(ptr %t)" for each in ("fill", "keep"))


def pairs(name, source, signature=SIGNATURE, **targets):
    return twins(name, signature, source, EXTRA + MODULE, **targets)


def local(*steps):
    return loop(";".join(steps), before=LOCAL)


def moved(name, first, call, place="%t", is_right=False, signature=SIGNATURE):
    """A load that the target makes before a call, and the source after it."""
    load = f"%v = load float, ptr {place}"
    target = {"correct" if is_right else "incorrect": local(first, load, call, SHOW)}
    return pairs(name, local(first, call, load, SHOW), signature, **target)


def returning(type_, attributes=""):
    return SIGNATURE.replace("float", f"{attributes} {type_}", 1)


def promising(attributes, signature=SIGNATURE):
    return f"{signature} {attributes} =>"


def allocating(result="", then="", callee="malloc", size="8"):
    return loop(after=f"%r = call {result} ptr @{callee}(i64 {size}); {then or 'store i8 0, ptr %r'}; ret ptr %r")


def status(result=""):
    return loop(after=f"%r = call {result} i32 @status(); ret i32 %r")


def pair(first, second):
    fields = f"%u = insertvalue {{float, float}} poison, float {first}, 0"
    return loop(after=f"{fields}; %w = insertvalue {{float, float}} %u, float {second}, 1; ret {{float, float}} %w")


def by_value(attributes=""):
    return SIGNATURE.replace("%q", f"byval([2 x float]) align 4 {attributes} %q")


def second(index):
    return f"%f = getelementptr inbounds float, ptr %q, i64 {index}; %v = load float, ptr %f"


def sometimes(code):
    return f"%k = fcmp olt float %x, %y; br i1 %k, label %u, label %o; u: {code}; br label %o; o:"


def with_fresh(callee, order):
    stores = ["store float %x, ptr %r", "store float %y, ptr %o"][::order]
    return loop(f"%o = load ptr, ptr @slot; %r = call ptr @{callee}(i64 4); {';'.join(stores)}; {TICK}")


def finite(marks):
    return loop(f"%v = load float, ptr %b; %w = call float @logf(float {marks} %v); store float %w, ptr %a")


def twice(table, how):
    element = f"%k = and i64 %i, 1; %f = getelementptr inbounds i32, ptr @{table}, i64 %k; %z = load i32, ptr %f"
    return loop(f"{element}; %w = {how}; store i32 %w, ptr %a")


def if_null(result, test="eq"):
    ways = f"br i1 %k, label %u, label %o; u: ret ptr {result}; o: ret ptr %q"
    return loop(after=f"%k = icmp {test} ptr %p, null; {ways}")


def zeroed(*steps):
    return loop(";".join(("%t = call ptr @calloc(i64 1, i64 8)", *steps, KEEP)))


def along(first, shown="%t"):
    body = f"call void @keep(ptr {shown}); %next = load ptr, ptr %t"
    return loop(body, before="%o = load ptr, ptr @slot", phis=f"%t = phi ptr [{first}, %entry], [%next, %latch]")


def past_branches(call, last):
    """With so many paths that they are merged."""
    steps = (
        f"%o{e} = call i1 @ask(); br i1 %o{e}, label %y{e}, label %n{e}; y{e}: {each}; br label %n{e}; n{e}:"
        for e, each in enumerate((TICK, call))
    )
    return local(FILL, "store float %x, ptr %t", *steps, TICK, last)


def either(first, other):
    choice = f"%o = load ptr, ptr @slot; %k = icmp eq i64 %n, 2; %t = select i1 %k, ptr {first}, ptr {other}"
    return loop(f"{choice}; {KEEP}")


TAGGED, UNTAGGED = "store float %x, ptr %p, !tbaa !7", "store float %x, ptr %p"
USE, PUT = "store float %v, ptr %a", "call void @put(ptr {})"
LOG, SET = "%w = call float @logf(float %x)", "store i32 1, ptr %q, !tbaa !9"
GET, OUT = "%z = load i32, ptr %q, !tbaa !9", "%v = sitofp i32 %z to float; store float %v, ptr %a, !tbaa !7"
FIELD = f"%f = getelementptr inbounds {{i32, i32}}, ptr %q, i64 0, i32 1; {GET.replace('%q', '%f')}; {OUT}"
INDIRECT, FINITE = loop("call void %q(ptr %p)"), "noundef nofpclass(nan inf)"
UNCAPTURED = SIGNATURE.replace("%p", "captures(none) %p") + " =>"
RELOAD, FORWARDED = f"%v = load float, ptr %t; {SHOW}", SHOW.replace("%v", "%x")
ASK = "%k = call i1 @{}(); {}"
BRANCH = "br i1 %k, label %u, label %o; u: br label %o; o:"
ONE, TINY = (f"0xM{each:0<32}" for each in ("3FF", "3C3"))
CASES = [
    *moved("private local", FILL, TICK, is_right=True),
    *moved("escaped local", KEEP, TICK),
    *moved("stored local", "store ptr %t, ptr @slot", TICK),
    *moved("returned local", "%r = call ptr @pass(ptr %t)", "call void @fill(ptr %r)"),
    *moved("local that comes back", "%r = call ptr @same(ptr %t)", "call void @fill(ptr %r)"),
    *pairs("another result", loop("%r = call ptr @line(ptr %p)"), correct=UNCAPTURED),
    *pairs("the same result", loop("%r = call ptr @pass(ptr %p); store ptr %r, ptr @slot"), incorrect=UNCAPTURED),
    *moved("lent local", "store float %x, ptr %t", FILL),
    *moved("copied local", FILL, "call void @copy(ptr byval(float) %t)", is_right=True),
    *moved("reading callee", TICK, "call void @look()", "@cell", is_right=True),
    *moved("writing callee", TICK, TICK, "@cell"),
    *moved("another argument", KEEP, PUT.format("%t"), "@cell", is_right=True),
    *moved("an argument that may alias", TICK, PUT.format("%p"), "@cell"),
    *moved("escaped to an argument", f"{KEEP}; %r = load ptr, ptr @slot", PUT.format("%r")),
    *pairs("errno of a callee", loop(f"{GET.replace('%z', '%o')}; call void @fail(); {GET}; {OUT}"),
           incorrect=loop(f"{GET}; call void @fail(); {OUT}")),
    *pairs("escape in the last iteration", local(FILL, TICK, "%v = load float, ptr %t", SHOW, KEEP),
           incorrect=local(FILL, "%v = load float, ptr %t", TICK, SHOW, KEEP)),
    *pairs("tail", local(FILL, TICK), correct=local(FILL, f"tail {TICK}"), incorrect=local(f"tail {FILL}", TICK)),
    *pairs("tail after an escape", local(KEEP, TICK), incorrect=local(KEEP, f"tail {TICK}")),
    *pairs("tail marker", local(START, KEEP, END), incorrect=local(f"tail {START}", KEEP, END)),
    *pairs("local in a loop", loop(f"{LOCAL}; {START}; {KEEP}; {END}"), correct=local(START, KEEP, END)),
    *pairs("locals of a loop", loop(f"{LOCAL}; {START}; {KEEP}"), incorrect=local(START, KEEP)),
    *pairs("unused local", local(f"br i1 false, label %u, label %o; u: {KEEP}; br label %o; o: {TICK}",
                                 "%v = getelementptr i8, ptr %t, i64 1"), correct=loop(TICK)),
    *pairs("byval", loop(sometimes(f"{second(1)}; {USE}")), by_value(),
           correct=loop(sometimes(USE), before=second(1))),
    *pairs("past a byval", loop(TICK), by_value(), incorrect=loop(TICK, before=second(2))),
    *pairs("written byval", loop("store float %x, ptr %q"), by_value(), incorrect=by_value("readonly") + " =>"),
    *pairs("tail with a byval", loop("call void @fill(ptr %q)"), by_value(),
           incorrect=loop("tail call void @fill(ptr %q)")),
    *pairs("range", status(), returning("i32"),
           correct=[returning("i32", "range(i32 0, 4)") + " =>", status("range(i32 0, 9)")],
           incorrect=[returning("i32", "range(i32 0, 3)") + " =>", status("range(i32 1, 9)")]),
    *pairs("defined result", loop(ASK.format("sure", "")), correct=loop(ASK.format("sure", BRANCH))),
    *pairs("any result", loop(ASK.format("ask", "")), incorrect=loop(ASK.format("ask", BRANCH))),
    *pairs("structure", pair("%x", "%y"), returning("{float, float}"),
           correct=pair("%x", "%y"), incorrect=pair("%y", "%x")),
    *pairs("effects of a callee", loop(PUT.format("%a")),
           correct=promising("memory(argmem: write)"),
           incorrect=[promising("memory(argmem: read)"), promising("memory(write, argmem: none)")]),
    *pairs("variable by a callee", loop(PUT.format("@cell")), incorrect=promising("memory(argmem: write)")),
    *pairs("any memory", loop("call void @look()"),
           correct=promising("memory(read)"),
           incorrect=[promising("memory(read, argmem: none)"), promising("willreturn"), promising("norecurse")]),
    *pairs("indirect", INDIRECT, correct=SIGNATURE.replace("%q", "readonly captures(none) %q") + " =>",
           incorrect=UNCAPTURED),
    *pairs("function", loop("call void @keep(ptr @tick)"),
           correct=loop("call void @keep(ptr nonnull @tick)"), incorrect=loop("call void @keep(ptr @look)")),
    *pairs("weak function", loop("call void @keep(ptr @absent)"),
           incorrect=loop("call void @keep(ptr nonnull @absent)")),
    *pairs("allocation", allocating(), returning("ptr"),
           correct=[allocating("dereferenceable_or_null(8)"), returning("ptr", "noalias") + " =>"],
           incorrect=[allocating("dereferenceable_or_null(9)"), allocating("nonnull")]),
    *pairs("kept allocation", allocating(then="store ptr %r, ptr @slot"), returning("ptr"),
           incorrect=returning("ptr", "noalias") + " =>"),
    *pairs("no allocation", allocating(callee="other"), returning("ptr"),
           incorrect=[returning("ptr", "noalias") + " =>", allocating("dereferenceable_or_null(8)", callee="other")]),
    *pairs("fresh memory", with_fresh("malloc", 1), correct=with_fresh("malloc", -1)),
    *pairs("old memory", with_fresh("other", 1), incorrect=with_fresh("other", -1)),
    *pairs("errno read", loop(f"{LOG}; {GET}; {OUT}"),
           correct=loop(f"{LOG}; {GET}; {OUT}"),
           incorrect=[loop(f"{GET}; {LOG}; {OUT}"), loop(f"{LOG}; {OUT}", before=GET)]),
    *pairs("errno written", loop(f"{SET}; {LOG}"), correct=loop(f"{SET}; {LOG}"), incorrect=loop(f"{LOG}; {SET}")),
    *pairs("errno reloaded", loop(f"{SET}; {LOG}; {GET}; {OUT}"),
           incorrect=loop(f"{SET}; {LOG}; %z = add i32 1, 0; {OUT}")),
    *pairs("table", twice("whole", "mul i32 %z, 2"), correct=twice("whole", "add i32 %z, %z")),
    *pairs("undef in a table", twice("gappy", "mul i32 %z, 2"), incorrect=twice("gappy", "add i32 %z, %z")),
    *pairs("double-double", loop(f"%w = fadd ppc_fp128 {ONE}, {TINY}; store ppc_fp128 %w, ptr %p"),
           incorrect=loop(f"store ppc_fp128 {ONE}, ptr %p")),
    *pairs("ended twice", local(START, KEEP, END, sometimes(END), "%v = load float, ptr @cell", SHOW),
           correct=local(START, KEEP, END, "%v = load float, ptr @cell", SHOW),
           incorrect=local(START, END, KEEP, "%v = load float, ptr @cell", SHOW)),
    *pairs("constant", twice("whole", "add i32 %z, 0"), correct=promising("memory(argmem: write)")),
    *pairs("variable", loop(f"%v = load float, ptr @cell; {USE}"), incorrect=promising("memory(argmem: write)")),
    *pairs("field", loop(f"{LOG}; {FIELD}"), correct=loop(f"{LOG}; {FIELD}")),
    *pairs("first field", loop(f"{LOG}; {FIELD.replace('i32 1', 'i32 0')}"),
           incorrect=loop(f"{FIELD.replace('i32 1', 'i32 0')}; {LOG}")),
    *pairs("null", if_null("%p"), returning("ptr"), correct=if_null("null"), incorrect=if_null("null", "ne")),
    *pairs("other than null", if_null("%p", "ne"), returning("ptr"), incorrect=if_null("null", "ne")),
    *pairs("untagged store", loop(f"{TAGGED}; {GET}; {OUT}"), correct=loop(f"{UNTAGGED}; {GET}; {OUT}")),
    *pairs("store of any type", loop(f"{UNTAGGED}; {GET}; {OUT}"), incorrect=loop(f"{GET}; {UNTAGGED}; {OUT}")),
    *pairs("either object", either("%p", "%o"), correct=either("%p", "%o"), incorrect=either("%o", "%p")),
    *pairs("zero again", zeroed("store float 0.0, ptr %t"), correct=zeroed()),
    *pairs("negative zero", zeroed("store float -0.0, ptr %t"), incorrect=zeroed()),
    *pairs("zero after a call", zeroed(KEEP, "store i32 0, ptr %t"), incorrect=zeroed(KEEP)),
    *pairs("zero after a store", zeroed("store i64 -1, ptr %t", "store i32 0, ptr %t"),
           incorrect=zeroed("store i64 -1, ptr %t")),
    *pairs("zero after malloc", allocating(), returning("ptr"), incorrect=allocating(then="%o = add i8 0, 0")),
    *pairs("list", along("%o"), correct=along("%o"), incorrect=along("%o", shown="%o")),
    *pairs("list from a parameter", along("%p"), incorrect=UNCAPTURED),
    *pairs("kept past a merge", past_branches(TICK, RELOAD), correct=past_branches(TICK, FORWARDED)),
    *pairs("lent before a merge", past_branches(FILL, RELOAD), incorrect=past_branches(FILL, FORWARDED)),
    *pairs("finite argument", finite(FINITE), correct=finite(FINITE)),
    *pairs("any argument", finite("noundef"), incorrect=finite(FINITE)),
    *pairs("poison argument", finite("nofpclass(nan inf)"), incorrect=finite(FINITE)),
]  # fmt: skip


@pytest.mark.parametrize("case", CASES, ids=lambda each: each.name)
def test_only_a_right_twin_is_proved(case):
    assert bool(proof_of(case)) == (Verdict.INCORRECT not in case.expected)


def _is_simulated(source, target):
    goal = Goal(source, target, Options(compiled=True))
    try:
        return isinstance(simulation(goal, Alignment, lambda _: None, Ladder.within(60)), Proof)
    except UnsupportedError:
        return False


def recursive(parameter="noundef", attributes="", step="-1", result=""):
    body = (
        "entry: %k = icmp eq i64 %n, 0; br i1 %k, label %e, label %more; more: store float 1.0, ptr %p;"
        f"%m = add i64 %n, {step}; %r = call i32 @f(ptr noundef %p, i64 noundef %m); br label %e;"
        "e: %s = phi i32 [1, %entry], [%r, %more]; ret i32 %s"
    ).replace(";", "\n")
    header = f"define {result} i32 @f(ptr {parameter} %p, i64 noundef %n) {attributes}"
    return parse(f"{header} {{\n{body}\n}}").functions["f"]


@pytest.mark.parametrize(
    ("changes", "is_proved"),
    [
        ({"parameter": "noundef writeonly captures(none)", "attributes": "nounwind memory(argmem: write)"}, True),
        ({"result": "range(i32 1, 2)"}, True),
        ({"result": "range(i32 2, 3)"}, False),
        ({"step": "-2"}, False),
        ({"attributes": "willreturn"}, False),
        ({"attributes": "norecurse"}, False),
        ({"attributes": "memory(argmem: read)"}, False),
        ({"parameter": "noundef initializes((0, 4))"}, False),
    ],
)
def test_a_function_that_calls_itself_is_proved_by_induction(changes, is_proved):
    assert _is_simulated(recursive(), recursive(**changes)) == is_proved


def with_copy(callee):
    return parse(f"{callee}\ndefine void @f(ptr noundef %p) {{\ncall void @g(ptr %p)\nret void\n}}").functions["f"]


COPY = "define {} void @g(ptr %p) {{\nstore float 1.0, ptr %p\nret void\n}}"


@pytest.mark.parametrize(
    ("linkage", "declaration", "is_proved"),
    [
        ("available_externally", "declare void @g(ptr)", True),
        ("available_externally", "declare void @g(ptr) memory(none)", False),
        ("available_externally", "declare void @g(ptr readonly)", False),
        ("internal", "declare void @g(ptr)", False),
    ],
)
def test_a_copy_for_inlining_may_become_a_declaration(linkage, declaration, is_proved):
    assert _is_simulated(with_copy(COPY.format(linkage)), with_copy(declaration)) == is_proved
