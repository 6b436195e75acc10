"""A function that two modules define alike is right at once, and a change to anything that it uses is seen."""

import pytest
from case import check

MODULE = """
%pair = type { float, float }
@scale = constant float 2.0
@table = constant [1 x ptr] [ptr @inner]
declare void @show(ptr byval(%pair)) #0
define float @inner(float %x) { %s = load float, ptr @scale, !nofpclass !1  %r = fmul float %x, %s  ret float %r }
define float @other(float %x) { ret float 7.0 }
define float @f(float %x, ptr %p) {
  %g = load ptr, ptr @table
  %r = call float %g(float %x)
  call void @show(ptr byval(%pair) %p)
  %old = atomicrmw fadd ptr %p, float %r seq_cst
  %next = va_arg ptr %p, float
  ret float %old
}
attributes #0 = { nounwind }
!1 = !{i32 3}
"""


def result(*changes):
    after = MODULE
    for old, new in changes:
        assert old in after
        after = after.replace(old, new)
    return check((MODULE, after), undef_inputs=True)


def test_numbering_and_other_functions_do_not_count():
    found = result(("#0", "#4"), ("!1", "!9"), ("7.0", "8.0"))
    assert (found.verdict, found.method) == ("correct", "identity")


@pytest.mark.parametrize(
    "change",
    [
        ("2.0", "3.0"),
        ("fmul", "fmul nnan"),
        ("nounwind", "noreturn"),
        ("i32 3", "i32 1023"),
        ("[ptr @inner]", "[ptr @other]"),
        ("float, float }", "float }"),
        ("seq_cst", "monotonic"),
        ("@scale = constant", "@scale = global"),
        ("%pair = ", 'target datalayout = "E"\n%pair = '),
        ("ptr %p) {", "ptr %p) memory(none) {"),
    ],
)
def test_any_change_is_looked_into(change):
    assert result(change).verdict == "unsupported"
