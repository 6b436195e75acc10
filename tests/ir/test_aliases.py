"""An alias that the linker cannot part from its function or variable is read as that."""

import pytest
from support import function, needs_llvm

import llfp
from llfp.ir import parse, print_module
from llfp.ir.model import Global
from llfp.ir.types import POINTER

MODULE = """@table = constant [1 x ptr] [ptr @doubled]
@cell = global float 0.0
@soft_cell = weak global float 0.0
@doubled = unnamed_addr alias float (float), ptr @twice
@slot = alias float, ptr @cell
@replaceable = weak alias float (float), ptr @twice
@of_replaceable = alias float, ptr @soft_cell
@equivalent = weak_odr alias float (float), ptr @twice
@of_alias = alias float, ptr @slot
@inside = alias i8, getelementptr (i8, ptr @cell, i64 1)
@chosen = ifunc float (float), ptr @twice

define float @twice(float %x) {
  %r = fadd float %x, %x
  ret float %r
}
"""
CALL = "%r = call float @doubled(float %x)"


def test_which_are_resolved():
    module = parse(MODULE)
    assert module.aliases == {"doubled": "twice", "slot": "cell"}
    assert module.globals["table"].initializer.elements == (Global(POINTER, "twice"),)


def test_the_printer_keeps_the_alias():
    text = MODULE + function("f", f"store float %x, ptr @slot, align 4; {CALL}")
    module = parse(text)
    assert [each.callee_name for each in module.functions["f"].instructions()] == [None, "twice", None]
    assert print_module(module) == text


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        (CALL, "%r = fmul float %x, 2.0", "correct"),
        (CALL, "%r = fmul float %x, 3.0", "incorrect"),
        ("%p = load ptr, ptr @table; %r = call float %p(float %x)", "%r = fmul float %x, 2.0", "correct"),
        ("store float %x, ptr @slot; %r = load float, ptr @cell", "store float %x, ptr @cell; ret float %x", "correct"),
    ],
)
def test_the_semantics_see_through_it(source, target, expected):
    (result,) = llfp.check(MODULE + function("src", source) + function("tgt", target))
    assert result.verdict == expected


def test_a_reduced_pair_names_the_function_itself():
    pair = function("src", "%r = call float @doubled(float %x)") + function("tgt", "ret float %x")
    (result,) = llfp.check(llfp.reduce(MODULE + pair).text)
    assert result.verdict == "incorrect"


@needs_llvm
def test_a_variable_that_takes_the_name_of_its_alias_refutes_nothing():
    text = "@cell = internal global float 0.0\n@slot = dso_local alias float, ptr @cell\n"
    (result,) = llfp.check(text + function("f", "store float %x, ptr @cell; ret float %x"), passes="globalopt")
    assert result.verdict == "unknown"
    assert "@slot" in result.reason
