"""Promotion must keep what a function computes: a stale value would make two variables look like one."""

import random

import pytest

import llfp
from llfp.ir.layout import DataLayout
from llfp.lint.ssa.promotion import promote


def random_program(generator):
    """Copies between variables, array elements and pointers that may alias, across branches and a loop."""
    places = ["%a", "%b", "%e0", "%e1", "%ei", "%p", "%p1", "%q"]
    lines = [
        *("%a = alloca float", "%b = alloca float", "%e0 = alloca [2 x float]", "%shared = alloca [2 x float]"),
        *("%e1 = getelementptr float, ptr %e0, i32 1", "%ei = getelementptr float, ptr %e0, i32 %i"),
        *("%p = getelementptr float, ptr %shared, i32 0", "%p1 = getelementptr float, ptr %shared, i32 1"),
        *("%q = select i1 %c, ptr %p, ptr %p1", "%turn = alloca i1", "store volatile i1 true, ptr %turn"),
        *(f"store float {number}.0, ptr {place}" for number, place in enumerate(places)),
        "br label %b0",
    ]
    for block in range(5):
        lines.append(f"b{block}:")
        for step in range(generator.randrange(4)):
            name = f"%v{block}.{step}"
            lines.append(f"{name} = load float, ptr {generator.choice(places)}")
            lines.append(f"{name}.n = fadd float {name}, 16.0")
            lines.append(f"store float {name}{generator.choice(['', '.n'])}, ptr {generator.choice(places)}")
        lines.append(f"br i1 %c, label %b{generator.randint(block + 1, 5)}, label %b{block + 1}")
    lines += ["b5:", "%again = load i1, ptr %turn", "store i1 false, ptr %turn"]
    lines += [f"br i1 %again, label %b{generator.randrange(5)}, label %end", "end:"]
    lines += [f"%r = load float, ptr {generator.choice(places)}", "ret float %r"]
    return "define float @f(i1 %c, i32 %i) {\n" + "\n".join(lines) + "\n}\n"


@pytest.mark.parametrize("seed", range(40))
def test_the_interpreter_gets_the_same_result(seed):
    original = llfp.parse(random_program(random.Random(seed))).functions["f"]
    promoted = promote(original, DataLayout(), lambda name: None).function
    assert not [each for each in promoted.instructions() if each.opcode == "load" and each.operands[0].name in "ab"]
    for arguments in ((0, 0), (0, 1), (1, 0), (1, 1)):
        assert llfp.run(promoted, *arguments).result == llfp.run(original, *arguments).result is not None


@pytest.mark.parametrize(("start", "length"), [(0, 8), (4, 4), (0, 4), (0, "%n")])
def test_a_fill_replaces_what_a_private_local_held(start, length):
    text = f"""define float @f(i1 %c, i64 %n) {{
      %a = alloca [2 x float]
      %second = getelementptr float, ptr %a, i32 1
      %start = getelementptr i8, ptr %a, i32 {start}
      store float 1.0, ptr %second
      br i1 %c, label %fill, label %end
    fill:
      call void @llvm.memset.p0.i64(ptr %start, i8 0, i64 {length}, i1 false)
      %filled = load float, ptr %second
      br label %end
    end:
      %early = phi float [2.0, %0], [%filled, %fill]
      %late = load float, ptr %second
      %r = fadd float %early, %late
      ret float %r
    }}"""
    original = llfp.parse(text).functions["f"]
    promoted = promote(original, DataLayout(), lambda name: None).function
    for fills in (0, 1):
        assert llfp.run(promoted, fills, 8).result == llfp.run(original, fills, 8).result is not None
