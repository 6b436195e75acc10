"""Each row of the catalogue has the effect that its class says, and what has no row must match."""

import pytest
from case import case, check

from llfp.ir.catalogue import attributes, metadata
from llfp.ir.catalogue.treatment import Treatment

ARGUMENTS = {
    "alignstack": "(16)",
    "allockind": '("alloc")',
    "allocsize": "(1)",
    **dict.fromkeys(['"denormal-fp-math"', '"denormal-fp-math-f32"'], '="dynamic"'),
    "denormal_fpenv": "(dynamic)",
    '"stack-probe-size"': '="4096"',
    "vscale_range": "(1,1)",
    **dict.fromkeys([*attributes.NAME_A_TYPE, "elementtype"], "(i64)"),
}
VERDICTS = {
    Treatment.INERT: ("correct", "correct"),
    Treatment.PROMISE: ("unknown", "correct"),
    Treatment.RESTRICTION: ("correct", "unknown"),
    Treatment.MATCH: ("unknown", "unknown"),
    Treatment.ABI: ("unknown", "unknown"),
}
"""If it is gained, and if it is dropped."""
SURELY_OF_THE_ABI = {"sret": ("incorrect", "incorrect")}
"""Of a pointer that is passed on or returned. The others may change nothing there, or are not modelled."""
BODY = "{ call void @g() strictfp; ret ptr %p };declare void @g() convergent;"
POSITIONS = {
    "function": (attributes.FUNCTION, "define ptr @f(ptr %p, i64 %n) {} "),
    "parameter": (attributes.PARAMETER, "define ptr @f(ptr {} %p) "),
    "result": (attributes.RESULT, "define {} ptr @f(ptr %p) "),
}


def spelled(name):
    return name.replace("*", 'x"') + ARGUMENTS.get(name, "")


def rows(table, *unlisted):
    names = [
        name for name, each in table.rows.items() if each is not Treatment.MODELLED and name not in attributes.DERIVED
    ]
    return [*names, *unlisted]


def verdicts(text):
    modules = case(text).modules
    return tuple(check(each, undef_inputs=True, advice=False).verdict for each in (modules, modules[::-1]))


@pytest.mark.parametrize(
    ("position", "name"), [(key, name) for key, (table, _) in POSITIONS.items() for name in rows(table, '"unheard-of"')]
)
def test_attribute_of_the_function(position, name):
    table, header = POSITIONS[position]
    assert verdicts(header.format(f"«|{spelled(name)}»") + BODY) == SURELY_OF_THE_ABI.get(name, VERDICTS[table[name]])


@pytest.mark.parametrize("name", rows(attributes.CALL_SITE, '"unheard-of"'))
def test_attribute_of_a_call(name):
    text = f"define void @f(ptr %g) {{ call void %g(i64 0, i64 1) «|{spelled(name)}»; ret void }}"
    assert verdicts(text) == VERDICTS[attributes.CALL_SITE[name]]


@pytest.mark.parametrize("name", [each for each in rows(attributes.PARAMETER, '"unheard-of"') if each != "byval"])
def test_attribute_of_an_argument(name):
    marks = "noundef dereferenceable(8) align 8"
    text = f"define void @f(ptr %g, ptr {marks} %p) {{ call void %g(ptr «|{spelled(name)}» %p); ret void }}"
    assert verdicts(text) == SURELY_OF_THE_ABI.get(name, VERDICTS[attributes.PARAMETER[name]])


@pytest.mark.parametrize(
    "instruction", ["%v = load i64, ptr %p", "store i64 0, ptr %p", "call void %p()", "%v = inttoptr i64 %n to ptr"]
)
@pytest.mark.parametrize("kind", ["unheard.of", "nofree", "mmra", "annotation", "nontemporal"])
def test_metadata_of_an_instruction(kind, instruction):
    text = f"define void @f(ptr %p, i64 %n) {{ {instruction} «|, !{kind} !0»; ret void }};!0 = !{{i32 1}}"
    assert verdicts(text) == VERDICTS[metadata.INSTRUCTION[kind]]


@pytest.mark.parametrize("kind", rows(metadata.SYMBOL, "unheard.of"))
def test_metadata_of_a_function(kind):
    assert verdicts(f"define void @f() «|!{kind} !0» {{ ret void }};!0 = !{{i32 1}}") == VERDICTS[metadata.SYMBOL[kind]]


def test_an_attribute_out_of_its_position_must_match():
    assert verdicts("define void @f(ptr «|nounwind» %p) { ret void }") == VERDICTS[Treatment.MATCH]
