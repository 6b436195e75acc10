"""`Batch` as an oracle. Its values are tested against SoftFloat and the processor with the semantics."""

import pytest
from semantics.strict import DECLARATIONS, define, strict_function

import llfp
from llfp.interpreter import Batch

ONE, THREE, SNAN, QNAN, SIGN = 0x3F800000, 0x40400000, 0x7F800001, 0x7FC00000, 1 << 31
DIVIDE = strict_function("fdiv", "float", ["float"] * 2)


def test_each_row_may_have_its_own_mode():
    outcomes = Batch(DIVIDE).evaluate([(ONE, THREE)] * 3, ["upward", "downward", 2])
    assert [each.bits for each in outcomes] == [(0x3EAAAAAB,), (0x3EAAAAAA,), (0x3EAAAAAB,)]
    assert Batch(DIVIDE).evaluate([]) == []


def test_langref_allows_more_than_the_target_gives():
    observed = [QNAN | 1, QNAN | 1 | SIGN, QNAN, QNAN | 2, SNAN, ONE]
    batch, rows = Batch(DIVIDE, target="x86"), [(SNAN, ONE)] * len(observed)
    assert batch.allows(rows, [(each, ["invalid"]) for each in observed]) == [True] * 3 + [False] * 3
    assert batch.matches(rows, [(each, ["invalid"]) for each in observed]) == [True] + [False] * 5


def test_flags_lie_between_must_and_may():
    observed = [(0x3EAAAAAB, flags) for flags in (None, [], ["inexact"], ["inexact", "underflow"])]
    rows = [(ONE, THREE)] * 4
    assert Batch(DIVIDE).allows(rows, observed) == [True, False, True, False]
    assert Batch(DIVIDE.replace("fpexcept.strict", "fpexcept.maytrap")).allows(rows, observed) == [True] * 3 + [False]


def test_lanes_choose_apart_and_poison_allows_anything():
    batch = Batch(define("f", "%r = fadd ninf <4 x float> %x, %x", "<4 x float> (<4 x float> %x)"))
    row, result = [SNAN, SNAN, SNAN, 0x7F800000], [SNAN | SIGN, QNAN, QNAN | 1, 77]
    assert batch.allows([row, row], [(result, None), ([QNAN | 2, *result[1:]], None)]) == [True, False]
    assert batch.evaluate([row])[0].poison == (False, False, False, True)


@pytest.mark.parametrize("row", [(ONE,), (ONE, -1), (ONE, 1 << 32)])
def test_bad_rows(row):
    with pytest.raises(llfp.InputError):
        Batch(DIVIDE).evaluate([row])


def test_what_is_no_function_of_numbers():
    with pytest.raises(llfp.UnsupportedError):
        Batch(define("f", "%r = load float, ptr %p", "float (ptr %p)"))
    with pytest.raises(llfp.UnsupportedError):
        Batch("@g = external global float\n" + define("f", "%r = load float, ptr @g")).evaluate([(0, 0)])
    with pytest.raises(llfp.InputError, match="@opaque"):
        Batch(DECLARATIONS + define("f", "call void @opaque(); ret float %x")).evaluate([(0, 0)])
