import pytest

from llfp.triage.editing.pragmas import Insertion, enclosing_blocks, insert, loop_around

SOURCE = """\
double f(struct point p, int n = {1}) { // {
    const char *text = "{", brace = '{';
    for (int i = 0; i < 1'000; i++) {
        struct point q = (struct point){
            p.x + 1 };
        if (n) {
            n--;
        } else if (p.x + 2 > 0) {
            switch (n) {
            case 1: p.x += 3;
            }
        }
    }
    while (n) if (n > 1) n--; else
        p.x += 4;
    return p.x;
}
"""


@pytest.mark.parametrize(("line", "opened_at"), [(1, [1]), (5, [1, 3]), (8, [1, 3]), (10, [1, 3, 8]), (16, [1])])
def test_pragmas_go_only_where_a_block_of_statements_opens(line, opened_at):
    blocks = enclosing_blocks(SOURCE, 1, line)
    assert [SOURCE.count("\n", 0, at) + 1 for at in blocks] == opened_at
    assert SOURCE[blocks[0] :].startswith(" // {")


def test_loops_are_found_whole_and_never_around_a_cause():
    assert SOURCE[slice(*loop_around(SOURCE, 0, 15, {10}))] == "while (n) if (n > 1) n--; else\n        p.x += 4;"
    assert SOURCE[slice(*loop_around(SOURCE, 0, 7, set()))].endswith("        }\n    }")
    assert loop_around(SOURCE, 0, 7, {10}) is None


def test_insertion_keeps_line_endings_and_stays_out_of_comments():
    text = "void f() { /* a\r\n b */ g(); }\r\n"
    assert insert(text, [Insertion("f.c", 10, "P")]) == (
        "void f() {\r\n#ifdef __clang__\r\n#pragma P\r\n#endif\r\n /* a\r\n b */ g(); }\r\n"
    )
