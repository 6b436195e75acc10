"""What the catalogue leaves to the model is not accepted unchecked, and every way to a verdict consults the rest."""

from functools import partial

import pytest
from case import case, check, table

from llfp.ir.catalogue import attributes, metadata
from llfp.ir.catalogue.treatment import Treatment

row = partial(case, undef_inputs=True, advice=False)
ARGUMENTS = {
    "align": " 8",
    "captures": "(none)",
    "denormal_fpenv": "(preservesign)",
    "dereferenceable": "(8)",
    "dereferenceable_or_null": "(8)",
    "initializes": "((0, 8))",
    "memory": "(read)",
    "nofpclass": "(nan)",
    "range": "(i64 0, 2)",
    "writable": " dereferenceable(8)",
}
TYPES = {"nofpclass": "float", "range": "i64"}


def modelled(rows):
    return [name for name, each in rows.rows.items() if each is Treatment.MODELLED]


def is_accepted(text):
    return check(text, undef_inputs=True, advice=False).verdict.is_right


def gained(name):
    value = '="preserve-sign"' if name.startswith('"denormal') else '="true"' if name[0] == '"' else ""
    return f"«|{name}{ARGUMENTS.get(name, value)}»"


WORK = """{ %y = fadd float %x, %x; %z = fdiv float %y, 3.0; call void @g(ptr %p); br label %l
l: br i1 %c, label %l, label %e;e: ret float %z };"""
PARAMETERS = "(float %x, ptr %p, i1 noundef %c)"
CALLS = f"define float @f{PARAMETERS} {{ %r = call float @k(float %x, ptr %p, i1 %c) SITE; ret float %r }};"
FUNCTIONS = {
    "own": f"define float @f{PARAMETERS} HERE {WORK}",
    "callee": CALLS.replace("SITE", "") + f"define float @k{PARAMETERS} HERE {WORK}",
    "call that is run": CALLS.replace("SITE", "HERE") + f"define float @k{PARAMETERS} {WORK}",
    "unknown call": CALLS.replace("SITE", "HERE") + f"declare float @k{PARAMETERS};",
    "declaration": CALLS.replace("SITE", "") + f"declare float @k{PARAMETERS} HERE;",
}


@pytest.mark.parametrize("place", FUNCTIONS)
@pytest.mark.parametrize("name", modelled(attributes.FUNCTION))
def test_a_false_attribute_of_a_function(name, place):
    has_no_effect = name == "nocallback" and place not in ("unknown call", "declaration")  # on a definition
    assert is_accepted(FUNCTIONS[place].replace("HERE", gained(name)) + "declare void @g(ptr)") == has_no_effect


USE = "{ store T %x, ptr @m; %r = call T @g(T %x); ret T %r };"
PASSES = "define T @f(T %x) { %r = call RESULT T @k(T ARGUMENT %x); ret T %r };"
VALUES = {
    "own": f"define RESULT T @f(T ARGUMENT %x) {USE}",
    "callee": PASSES.replace("RESULT", "").replace("ARGUMENT", "") + f"define RESULT T @k(T ARGUMENT %x) {USE}",
    "call that is run": PASSES + f"define T @k(T %x) {USE}",
    "unknown call": PASSES + "declare T @k(T);",
    "declaration": PASSES.replace("RESULT", "").replace("ARGUMENT", "") + "declare RESULT T @k(T ARGUMENT);",
}


@pytest.mark.parametrize("place", VALUES)
@pytest.mark.parametrize(
    ("position", "name"),
    [
        (key, name)
        for key, rows in (("ARGUMENT", attributes.PARAMETER), ("RESULT", attributes.RESULT))
        for name in modelled(rows)
    ],
)
def test_a_false_attribute_of_a_value(position, name, place):
    text = VALUES[place].replace(position, gained(name)).replace("RESULT", "").replace("ARGUMENT", "")
    assert not is_accepted(
        (text + "declare T @g(T);@m = global T zeroinitializer").replace("T", TYPES.get(name, "ptr"))
    )


@pytest.mark.parametrize(
    "kind", [each for each in modelled(metadata.INSTRUCTION) if each not in ("fpmath", "llvm.loop")]
)
def test_false_metadata_of_a_load(kind):
    node = {"range": "i64 0, i64 2", "nofpclass": "i32 3", "nonnull": "", "noundef": ""}.get(kind, "i64 8")
    type_ = TYPES.get(kind, "ptr")
    assert not is_accepted(
        f"define {type_} @f(ptr %p) {{ %v = load {type_}, ptr %p«|, !{kind} !{{{node}}}»; ret {type_} %v }}"
    )


@pytest.mark.parametrize("tag", [*attributes.BUNDLE.rows, "separate_storage", "unheard_of"])
def test_a_bundle_of_assume(tag):
    operands = "ptr %p, i64 8" if tag in ("align", "dereferenceable") else "ptr %p"
    text = f'define void @f(ptr %p) {{ call void @llvm.assume(i1 true) «|["{tag}"({operands})]»; ret void }}'
    assert is_accepted(text) == (attributes.BUNDLE[tag] is Treatment.INERT)


def test_a_bundle_of_another_call_is_unsupported():
    text = 'define void @f(ptr %p) { call void %p() «["deopt"()]|»; ret void }'
    assert check(text, undef_inputs=True).verdict == "unsupported"


REGROUPED = (
    "define void @f(float noundef %x, ptr noundef %p) {} {{ «%y = fmul fast float %x, 3.0;"
    "%r = fmul fast float %y, 7.0|%r = fmul fast float %x, 21.0»; store float %r, ptr %p{}; ret void }};"
)
TAG = "«|, !invariant.group !{}»"
PADDING = ";".join(f"%v{number} = add i32 0, {number}" for number in range(400))
OPAQUE = """define void @f(ptr %p) {{ call void @k(ptr %p){}; ret void }}
define void @k(ptr %p) {{ {}; store i8 0, ptr %p{}; ret void }}"""

test_every_way = table(
    row(REGROUPED.format("", ""), "allowed"),
    row(REGROUPED.format("", TAG), "unknown"),
    row(REGROUPED.format("«|speculatable»", ""), "unknown"),
    row(OPAQUE.format(" «|cold»", PADDING, ""), "correct"),
    row(OPAQUE.format("", PADDING, TAG), "unknown"),
    row(OPAQUE.format(TAG, PADDING, ""), "unknown"),
    row(
        "define void @f() { «call void @k()|»; ret void };define void @k() prologue i8 204 { ret void }",
        "unknown",
        "prologue",
        "unknown",
    ),
    row("define void @f() vscale_range(1,«2|4») { ret void }", "correct", back="unknown"),
    row(
        "define i8 @f() { %a = alloca i8; call void @k(ptr %a); «%v = add i8 1, 0|%v = load i8, ptr %a»; ret i8 %v };"
        "define void @k(ptr dead_on_return %p) { store i8 1, ptr %p; ret void }",
        "unknown",
        "left dead",
        "correct",
    ),
    row("@k = constant i32 «1|2»;define i32 @f() { %v = load i32, ptr @k; ret i32 %v }", "incorrect"),
)
