from pathlib import Path

from support import needs_clang

from llfp.errors import Span
from llfp.ir import read
from llfp.ir.debug import inlined_chain, source_location, subprogram


def test_places_and_the_chain_of_inlining():
    module = read(Path(__file__).parent / "everything.ll")
    function = module.functions["debugged"]
    multiply, add, ret = function.instructions()
    assert source_location(module, multiply) == Span("café, (1).c", 4, 12)
    assert [(frame.path, frame.span.line, frame.function) for frame in inlined_chain(module, add)] == [
        ("/src/inner.h", 21, "inner"),
        ("/src/café, (1).c", 4, "outer"),
    ]
    assert source_location(module, ret) is None
    assert subprogram(function) == (Span("café, (1).c", 3), "outer", "/src")
    assert subprogram(module.functions["floats"]) is None


@needs_clang
def test_clangs_debug_information(tmp_path):
    source = tmp_path / "a.cpp"
    source.write_text("static float third(float x) { return x / 3; }\nfloat f(float x) {\n  return third(x);\n}\n")
    module = read(source, ["-O1"], debug=True)
    divide = next(module.functions["_Z1ff"].instructions())
    assert [(frame.path, *frame.span[1:3], frame.function) for frame in inlined_chain(module, divide)] == [
        (str(source), 1, 40, "third"),
        (str(source), 3, 10, "f"),
    ]
