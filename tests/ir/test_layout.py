import random

import pytest
from support import needs_llvm

from llfp.errors import UnsupportedError
from llfp.ir import parse
from llfp.ir.layout import DataLayout
from llfp.ir.toolchain import run_opt
from llfp.ir.types import IntType, VectorType

SCALARS = ["i1", "i8", "i24", "i64", "i65", "i200", "half", "double", "x86_fp80", "fp128", "ptr", "ptr addrspace(3)"]


def random_type(rng, depth=0):
    kind = rng.randrange(5 if depth < 3 else 2)
    if kind < 2:
        return f"<{rng.randint(1, 9)} x {rng.choice(SCALARS)}>" if kind else rng.choice(SCALARS)
    if kind == 2:
        return f"[{rng.randrange(4)} x {random_type(rng, depth + 1)}]"
    body = "{" + ", ".join(random_type(rng, depth + 1) for _ in range(rng.randrange(4))) + "}"
    return body if kind == 3 else f"<{body}>"


@needs_llvm
@pytest.mark.parametrize(
    "description",
    [
        "",
        "e-m:e-p270:32:32-i64:64-i128:128-f80:128-n8:16:32:64-S128",
        "e-m:e-p:32:32-f64:32:64-f80:32-n8:16:32-S128",
        "E-m:e-i1:8:16-i8:8:16-i64:64-f128:64-v128:64-a:32:64-p3:16:16-n32:64",
    ],
)
def test_sizes_and_offsets_are_llvms(description):
    rng = random.Random(0)
    text = f'target datalayout = "{description}"\n'
    for index in range(150):
        type_ = random_type(rng)
        for name, steps in (
            ("size", f"{type_}, ptr null, i32 1"),
            ("offset", f"{{i8, {type_}}}, ptr null, i32 0, i32 1"),
        ):
            text += (
                f"define i64 @{name}{index}() {{ %p = getelementptr {steps} %i = ptrtoint ptr %p to i64 ret i64 %i }}\n"
            )
    folded, layout = parse(run_opt(text, ["-passes=instsimplify"])).functions, DataLayout(description)
    for name, function in parse(text).functions.items():
        type_ = function.blocks[0].instructions[0].element_type
        ours = layout.alloc_size(type_) if name.startswith("size") else layout.field_offset(type_, 1)
        assert ours == folded[name].blocks[0].instructions[-1].operands[0].bits, type_


def test_the_rest_of_a_layout():
    layout = DataLayout("E-p:32:32-p7:160:256:256:32")
    assert (layout.big_endian, DataLayout().big_endian) == (True, False)
    assert (layout.pointer_width(), layout.pointer_width(7), layout.index_width(7)) == (32, 160, 32)
    assert (layout.store_size(IntType(17)), layout.store_size(VectorType(9, IntType(1)))) == (3, 2)
    with pytest.raises(UnsupportedError):
        layout.store_size(VectorType(2, IntType(8), scalable=True))
