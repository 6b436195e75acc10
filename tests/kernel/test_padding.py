"""The padding of a local x87 float is zeroed only where nothing can see it."""

from itertools import count

import pytest

import llfp
from llfp.kernel.flattening.padding import zero_padding

NEGATION = """
define x86_fp80 @f(x86_fp80 noundef %x, i16 noundef %k, ptr %p) {
  %u = alloca x86_fp80, align 16
  call void @llvm.lifetime.start.p0(ptr %u)
  store x86_fp80 %x, ptr %u
  %at = getelementptr i8, ptr %u, i64 8
  %word = load i64, ptr %at
  %rest = and i64 %word, -65536
  %low = zext i16 %k to i64
  %new = or disjoint i64 %rest, %low
  store i64 %new, ptr %at
  %half = trunc i64 %word to i32
  %next = add i32 %half, 1
  %exponent = and i32 %next, 32767
  store i32 %exponent, ptr %p
  %r = load x86_fp80, ptr %u
  ret x86_fp80 %r
}
declare void @look(ptr)
"""


def is_zeroed(text):
    numbers = count()
    return zero_padding(llfp.parse(text).functions["f"], lambda name: f"{name}{next(numbers)}")


def test_padding_that_only_returns_to_its_place_is_zeroed():
    assert is_zeroed(NEGATION)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("%next, 32767", "%next, 65536"),
        ("trunc i64", "trunc nuw i64"),
        ("add i32", "add nsw i32"),
        ("add i32 %half, 1", "lshr i32 %half, 2"),
        ("add i32 %half, 1", "udiv i32 %half, 3"),
        ("add i32 %half, 1", "shl i32 1, %half"),
        ("zext i16", "sext i16"),
        ("store i64 %new, ptr %at", "store i64 %new, ptr %u"),
        ("store i64 %new, ptr %at", "store i64 %new, ptr %p"),
        ("store i64 %new, ptr %at", "call void @look(ptr %at)"),
        ("store i64 %new, ptr %at", "store ptr %u, ptr %p"),
        ("store i64 %new, ptr %at", 'call void @llvm.assume(i1 true) ["noundef"(i64 %new)]'),
        ("load i64, ptr %at", "load i64, ptr %at, !noundef !{}"),
        ("load i64, ptr %at", "load volatile i64, ptr %at"),
        ("%r = load", "%d = load double, ptr %at\n%r = load"),
    ],
)
def test_padding_that_may_show_is_left(old, new):
    assert not is_zeroed(NEGATION.replace(old, new))
