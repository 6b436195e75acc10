import pytest

import llfp
from llfp.ir.transform.branches import fold_branches, taken_label


@pytest.mark.parametrize(
    ("branch", "entries", "incoming", "removed"),
    [
        ("br i1 true, label %join, label %side", 1, {"entry": 1}, ["side"]),
        ("br i1 false, label %join, label %side", 1, {"side": 2}, []),
        ("switch i8 1, label %side [i8 1, label %join i8 2, label %join]", 2, {"entry": 1}, ["side"]),
        ("switch i8 3, label %side [i8 1, label %join i8 2, label %join]", 2, {"side": 2}, []),
    ],
)
def test_a_phi_keeps_one_entry_for_each_edge_that_is_left(branch, entries, incoming, removed):
    phi = f"%r = phi i8 {'[1, %entry], ' * entries}[2, %side]"
    text = f"define i8 @f() {{\nentry:\n{branch}\nside:\nbr label %join\njoin:\n{phi}\nret i8 %r\n}}"
    function = llfp.parse(text).functions["f"]
    gone = fold_branches(function, {"entry": taken_label(function.blocks[0].instructions[-1])})
    after = function.blocks[-1].instructions[0]
    assert [each.name for each in gone] == removed
    assert list(zip(after.labels, (each.bits for each in after.operands), strict=True)) == list(incoming.items())
