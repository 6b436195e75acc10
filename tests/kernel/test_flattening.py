"""A flat source must refine the source as it is written. The semantics, which runs memory and calls, is the judge."""

import random

import pytest
from case import case, table

import llfp
from llfp.check.decide import decide
from llfp.check.judgement import judge
from llfp.kernel.flattening.constants import unwritten_variables
from llfp.kernel.flattening.inlining import flattened
from llfp.kernel.proof import Proof
from llfp.kernel.sides import Goal
from llfp.solver.ladder import Ladder

OPTIONS = llfp.Options(advice=False, undef_inputs=False)
DECLARATIONS = """
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare void @llvm.lifetime.end.p0(ptr)
declare void @use(ptr)
declare void @tick()
declare i32 @__gxx_personality_v0(...)
"""
SIZES = {"i8": 1, "i16": 2, "i32": 4, "float": 4, "i64": 8, "<2 x i16>": 4, "<2 x i32>": 8, "{ i8, i16 }": 4}


def module(text):
    return llfp.parse(text.replace(";", "\n") + DECLARATIONS + "define void @nothing() {\n ret void\n}\n")


def flat_source(text, may_cut=True):
    functions = module(text).functions
    return functions["src"], flattened(functions["src"], functions["nothing"], may_cut) or functions["src"]


def opcodes(function):
    return [each.callee_name or each.opcode for each in function.instructions()]


def assert_refines(source, flat):
    found = judge(Goal(source, flat, OPTIONS), Ladder.within(20))
    assert isinstance(found, Proof), found.reason


def random_accesses(seed):
    """Stores, copies and fills of two locals on the ways through a diamond, and then a load."""
    rng, lines = random.Random(seed), []

    def at(size):
        lines.append(f"%g{len(lines)} = getelementptr i8, ptr %{rng.choice('ab')}, i64 {rng.randrange(0, 9 - size, 2)}")
        return f"ptr %g{len(lines) - 1}"

    def change():
        size, (place, type_) = rng.choice((2, 4)), rng.choice(list(enumerate(SIZES))[:-1])
        match rng.randrange(6):
            case 0:
                lines.append(f"call void @llvm.memset.p0.i64({at(size)}, i8 0, i64 {size}, i1 false)")
            case 1 | 2:
                source = rng.choice((at(size), "ptr %p"))
                lines.append(f"call void @llvm.memmove.p0.p0.i64({at(size)}, {source}, i64 {size}, i1 false)")
            case _:
                lines.append(f"store {type_} %v{place}, {at(SIZES[type_])}, align 1")

    lines += "%a = alloca i64", "%b = alloca i64", "store i64 %v4, ptr %a", "store <2 x i32> %v6, ptr %b"
    for end in ("br i1 %c, label %then, label %join; then:", "br label %join; join:", ""):
        for _ in range(rng.randrange(1, 3)):
            change()
        lines.append(end)
    if seed % 3 == 0:
        lines.append(f"call void @llvm.memcpy.p0.p0.i64(ptr %q, {at(4)}, i64 4, i1 false)")
    type_ = rng.choice(list(SIZES))
    lines.append(f"%r = load {type_}, {at(SIZES[type_])}, align 1; ret {type_} %r")
    values = ", ".join(f"{each} %v{place}" for place, each in enumerate(SIZES))
    header = f"define {type_} @src(i1 noundef %c, ptr %p, ptr %q, {values})"
    return f"{header} {{; {'; '.join(lines)}; }}; declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)"


@pytest.mark.parametrize("seed", range(100))
def test_random_accesses_are_refined(seed):
    source, flat = flat_source(random_accesses(seed))
    assert "alloca" not in opcodes(flat) or seed % 3 == 0
    assert_refines(source, flat)


FLATTENED = {
    "a pointer kept in a local": """
        define void @set(ptr %p, float %x) {; %s = alloca ptr; store ptr %p, ptr %s; %q = load ptr, ptr %s
          store float %x, ptr %q; ret void; }
        define float @src(float %x) {; %a = alloca float; call void @set(ptr %a, float %x)
          %r = load float, ptr %a; ret float %r; }""",
    "a copy by value": """
        define i32 @spoil(ptr byval(i32) align 4 %p) {; %r = load i32, ptr %p; store i32 0, ptr %p; ret i32 %r; }
        define i32 @src(i32 %x) {; %a = alloca i32; store i32 %x, ptr %a
          %b = call i32 @spoil(ptr byval(i32) align 4 %a); %c = load i32, ptr %a; %r = add i32 %b, %c; ret i32 %r; }""",
    "a loop": """
        define i8 @src(i8 %x) {; entry:; %i = alloca i8; %s = alloca i8; store i8 0, ptr %i; store i8 %x, ptr %s
          br label %test; test:; %k = load i8, ptr %i; %c = icmp ult i8 %k, 3; br i1 %c, label %body, label %done
          body:; %t = load i8, ptr %s; %u = mul i8 %t, 3; store i8 %u, ptr %s; %n = add i8 %k, 1; store i8 %n, ptr %i
          br label %test; done:; %r = load i8, ptr %s; ret i8 %r; }""",
    "a shared cleanup": """
        define i8 @src(i1 %c) {; entry:; %slot = alloca i32; br i1 %c, label %a, label %b
          a:; store i32 1, ptr %slot; br label %cleanup; b:; call void @tick(); store i32 0, ptr %slot
          br label %cleanup; cleanup:; %d = load i32, ptr %slot; switch i32 %d, label %out [ i32 0, label %on ]
          on:; ret i8 1; out:; ret i8 2; }""",
    "a variable under no-nans-fp-math": """
        define i32 @src(i1 %c, float %x) "no-nans-fp-math"="true" {; entry:; %a = alloca float; store float %x, ptr %a
          br i1 %c, label %then, label %join; then:; store float 0x7FF8000000000000, ptr %a; br label %join
          join:; %f = load float, ptr %a; %r = bitcast float %f to i32; ret i32 %r; }""",
    "constants": """
        define i8 @pick(i8 %k) {; %a = sdiv i8 %k, 2; %b = shl i8 %a, 6; %c = icmp slt i8 %b, 0; %d = lshr i8 %b, 1
          %w = sext i8 %b to i16; %h = lshr i16 %w, 8; %t = trunc i16 %h to i8; %e = xor i8 %d, %t
          %r = select i1 %c, i8 %e, i8 %k; ret i8 %r; }
        define i8 @src() {; %a = call i8 @pick(i8 7); %b = call i8 @pick(i8 -7); %r = sub i8 %a, %b; ret i8 %r; }""",
}


@pytest.mark.parametrize("name", FLATTENED)
def test_a_flat_source_has_no_locals_and_refines_the_written_one(name):
    source, flat = flat_source(FLATTENED[name])
    assert not {"alloca", "switch", "set", "spoil", "pick"} & set(opcodes(flat))
    assert_refines(source, flat)


def test_a_variable_holds_a_nan_under_no_nans_fp_math():
    text = FLATTENED["a variable under no-nans-fp-math"].replace(
        "%a = alloca float", "%a = alloca float; %b = alloca i8"
    )
    target = 'define i32 @tgt(i1 %c, float %x) "no-nans-fp-math"="true" {; %r = bitcast float %x to i32; ret i32 %r; }'
    assert not decide(*map(module(text + target).functions.get, ("src", "tgt")), OPTIONS).verdict.is_right


JOINED = """
    define i32 @src(i1 %c, i32 %x) "no-signed-zeros-fp-math"="true" {{; entry:; %a = alloca i32; store i32 %x, ptr %a
      br i1 %c, label %then, label %join; then:; store {}, ptr %a; br label %join
      join:; %r = load i32, ptr %a; ret i32 %r; }}"""


def test_an_integer_keeps_its_sign_in_a_union_with_a_float():
    assert_refines(*flat_source(JOINED.format("float 1.0")))


def test_a_value_that_may_be_undef_is_cut_only_on_request():
    assert ["alloca" in opcodes(flat_source(JOINED.format("i16 1"), each)[1]) for each in (False, True)] == [
        True,
        False,
    ]


def test_a_marked_latch_is_not_threaded_to_an_outer_loop():
    _, flat = flat_source("""
        define void @src(i1 %c, i1 %d) {; entry:; %a = alloca i8; store i8 0, ptr %a; br label %outer
          outer:; br label %inner; inner:; br i1 %d, label %latch, label %test
          latch:; br i1 %c, label %inner, label %test, !llvm.loop !0
          test:; %t = phi i1 [ true, %latch ], [ %c, %inner ]; br i1 %t, label %outer, label %done; done:; ret void; }
        !0 = distinct !{!0, !1}; !1 = !{!"llvm.loop.mustprogress"}""")
    assert [each.labels for each in flat.instructions() if each.metadata] == [("inner", "test")]


def test_a_table_whose_address_is_a_number_is_not_constant():
    parsed = module("@data = internal global float 1.0; @where = internal global i64 ptrtoint (ptr @data to i64)")
    assert unwritten_variables(parsed, ["data"]) == []


KEPT = {
    "copied bytes": "call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr %p, i64 8, i1 false); %v = load i64, ptr %a;"
    "store i64 %v, ptr %q; call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %a, i64 8, i1 false)",
    "a pointer read as bits": "store ptr %p, ptr %a; %v = load i64, ptr %a; store i64 %v, ptr %q",
    "an i1 read as a byte": "store i1 true, ptr %a; %v = load i8, ptr %a; store i8 %v, ptr %q",
    "a volatile access": "store volatile i64 1, ptr %a",
    "an escape": "call void @use(ptr %a)",
    "its own address": "store ptr %a, ptr %a",
    "an access out of bounds": "store i128 1, ptr %a",
}


@pytest.mark.parametrize("name", KEPT)
def test_a_local_stays_in_memory(name):
    text = f"define void @src(ptr %p, ptr %q) {{; %a = alloca i64; {KEPT[name]}; ret void; }}"
    assert opcodes(flat_source(text)[1]).count("alloca") == 1


@pytest.mark.parametrize(
    ("linkage", "theirs", "ours"),
    [
        ("weak", "", ""),
        ("", "", '"no-nans-fp-math"="true"'),
        ("", '"denormal-fp-math"="preserve-sign,preserve-sign"', ""),
        ("", "null_pointer_is_valid", ""),
        ("", "", "mustprogress"),
    ],
)
def test_a_callee_that_would_mean_something_else_is_not_inlined(linkage, theirs, ours):
    _, flat = flat_source(
        f"define {linkage} void @f() {theirs} {{; entry:; br label %l; l:; br label %l; }};"
        f"define void @src() {ours} {{; call void @f(); ret void; }}"
    )
    assert "f" in opcodes(flat)


def test_a_callee_that_hides_errno_is_not_inlined():
    _, flat = flat_source("""
        declare float @sqrtf(float)
        define float @f(float %x) memory(none) {; %r = call float @sqrtf(float %x); ret float %r; }
        define float @src(float %x) {; %r = call float @f(float %x); ret float %r; }""")
    assert "f" in opcodes(flat)


@pytest.mark.parametrize(("cleanup", "stays"), [("", False), ("call void @tick()", True), ("swap", True)])
def test_only_an_idle_cleanup_goes(cleanup, stays):
    selector = "7" if cleanup == "swap" else "%s"
    _, flat = flat_source(f"""
        define void @src() personality ptr @__gxx_personality_v0 {{; entry:; %a = alloca i8
          invoke void @tick() to label %done unwind label %pad; done:; ret void
          pad:; %e = landingpad {{ ptr, i32 }} cleanup; {cleanup.removeprefix("swap")}
          %p = extractvalue {{ ptr, i32 }} %e, 0; %s = extractvalue {{ ptr, i32 }} %e, 1
          %f = insertvalue {{ ptr, i32 }} poison, ptr %p, 0; %g = insertvalue {{ ptr, i32 }} %f, i32 {selector}, 1
          resume {{ ptr, i32 }} %g; }}""")
    assert ("resume" in opcodes(flat)) == stays


@pytest.mark.parametrize(
    ("linkage", "use", "is_constant"),
    [
        ("internal", "%v = load float, ptr %data", True),
        ("internal", "%v = load i64, ptr %series", False),
        ("internal", "%v = load volatile float, ptr %data", False),
        ("internal", "store float 0.0, ptr %data", False),
        ("internal", "call void @use(ptr %data)", False),
        ("internal", "store ptr %data, ptr %out", False),
        ("internal", "call void @use(ptr %slot)", False),
        ("internal", "call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %series, i64 8, i1 false)", False),
        ("", "%v = load float, ptr %data", False),
    ],
)
def test_a_table_is_constant_only_if_nothing_can_write_it(linkage, use, is_constant):
    parsed = module(f"""
        @data = internal global float 1.0; @series = {linkage} global ptr @data
        define internal void @f(ptr %p, ptr %out) {{; %slot = alloca ptr; store ptr %p, ptr %slot
          %series = load ptr, ptr %slot; %data = load ptr, ptr %series; {use}; ret void; }}
        define void @g(ptr %out) {{; call void @f(ptr @series, ptr %out); ret void; }}""")
    assert unwritten_variables(parsed, ["data"]) == ["data"] * is_constant


@pytest.mark.parametrize(("declared", "at_call"), [("writable dereferenceable(4)", ""), ("", "dead_on_return")])
def test_a_table_that_is_passed_as_writable_is_not_constant(declared, at_call):
    parsed = module(f"""
        @data = internal global float 1.0; define internal void @f(ptr {declared} %p) {{; ret void; }}
        define void @g() {{; call void @f(ptr {at_call} @data); ret void; }}""")
    assert unwritten_variables(parsed, ["data"]) == []


def with_lenient_callee(flags, expect):
    """The change to `@g` is right unless `%b` is poison."""
    return case(
        "define internal i1 @g(i1 %a, i1 %b) noinline { %r = «select i1 %a, i1 %b, i1 false|and i1 %a, %b»; "
        "ret i1 %r }; "
        f"define i1 @f(i1 noundef %c, float noundef %x) {{ %t = fcmp {flags} olt float %x, 0.0; "
        "%r = call i1 @g(i1 %c, i1 %t); ret i1 %r }",
        expect,
        name=expect,
        compiled=True,
    )


test_a_caller_may_give_its_callee_poison = table(
    with_lenient_callee("", "correct"), with_lenient_callee("nnan", "incorrect"), ways=("default",)
)
