import llfp
from llfp.ir.analysis.cfg import Dominators
from llfp.ir.analysis.dominator_walk import (
    ScopedTable,
    dominance_frontiers,
    dominator_preorder,
    edge_condition,
    entering_blocks,
)

LOOP = """
define void @f(i1 %c) {
entry:
  br label %head
head:
  br i1 %c, label %left, label %right
left:
  br label %join
right:
  br label %join
join:
  br i1 %c, label %head, label %exit
exit:
  ret void
}
"""
FUNCTION = llfp.parse(LOOP).functions["f"]
TREE = Dominators(FUNCTION)


def test_frontiers():
    found = {block.name: [each.name for each in joins] for block, joins in dominance_frontiers(TREE).items()}
    assert found == {"head": ["head"], "left": ["join"], "right": ["join"], "join": ["head"]}


def test_edges():
    entry, head, left, right, join, _ = FUNCTION.blocks
    assert (entering_blocks(TREE, head), entering_blocks(TREE, join)) == ([entry], [left, right])
    assert [edge_condition(head, arm)[1] for arm in (left, right)] == [True, False]
    assert edge_condition(left, join) is None


def test_a_scoped_table_holds_what_the_dominators_put():
    table = ScopedTable()
    for block, depth in dominator_preorder(TREE):
        table.enter(depth)
        table.put(block, True)
        assert set(filter(table.get, table)) == {each for each in TREE.order if TREE.dominates(each, block)}
