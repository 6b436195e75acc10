"""What the model holds after reading."""

from pathlib import Path

import pytest

from llfp.errors import InputError, Span
from llfp.ieee.formats import FLOAT
from llfp.ir import intrinsic_name, intrinsic_suffix, parse, print_function, print_value, read
from llfp.ir.model import FAST_MATH_FLAGS, Local, Scalar, Verbatim
from llfp.ir.names import plain_name
from llfp.ir.types import METADATA, POINTER, VOID, FloatType, IntType, StructType, VectorType

EVERYTHING = Path(__file__).parent / "everything.ll"
F32 = FloatType(FLOAT)


def instructions(name):
    return list(read(EVERYTHING).functions[name].instructions())


def test_a_header():
    function = read(EVERYTHING).functions["floats"]
    assert function.return_attributes == {"noundef": "", "nofpclass": "nan ninf"}
    assert [(each.name, each.attributes) for each in function.parameters] == [
        ("x", {"nofpclass": "sub"}),
        ('"y z"', {}),
        ("v", {}),
    ]
    assert function.attributes == {
        "nounwind": "",
        "memory": "argmem: read",
        '"denormal-fp-math"': "preserve-sign,ieee",
        '"bare"': "",
    }
    assert function.text.startswith("define noundef")
    assert function.text.endswith("ret float %w\n}")


def test_operands_flags_and_attachments():
    add, _, multiply, *_ = instructions("floats")
    assert (add.opcode, add.name, add.flags) == ("fadd", "a", FAST_MATH_FLAGS)
    assert add.operands == [Local(F32, "x"), Scalar(F32, 0x3F800000)]
    assert multiply.metadata == {"fpmath": "!1"}
    assert instructions("strict")[0].operands[2] == Verbatim(METADATA, '!"round.dynamic"')
    fixed, counted, _, load, store, *_ = instructions("memory")
    assert (fixed.operands, fixed.align, len(counted.operands)) == ([], 16, 1)
    assert (load.flags, load.operands) == ({"volatile"}, [Local(POINTER, "old")])
    assert (store.type, store.name, [each.name for each in store.operands]) == (VOID, None, ["d", "c"])


def test_implicit_numbers():
    function = read(EVERYTHING).functions["integers"]
    assert [each.name for each in function.parameters] == ["0", "named", "1"]
    assert [block.name for block in function.blocks] == ["2", "11", "loop", "done", "never"]
    assert [each.name for each in function.blocks[0].instructions] == ["3", "4", "9", "10", None]
    assert function.blocks[1].instructions[-1].labels == ("loop", "done", "done")


def test_spans():
    text = "; one\ndefine i8 @f() { %a = add i8 1, 2 ; two\n\t%b = add i8 %a,\n 3 /* c */ ret i8 %b, !n !{} }"
    assert [each.span for each in parse(text, "f.ll").functions["f"].instructions()] == [
        Span("f.ll", 2, 18, 16),
        Span("f.ll", 3, 2, 15),
        Span("f.ll", 4, 12, 9),
    ]


def test_one_name_has_one_spelling():
    module = parse('define i8 @"é"(i8 %"x") {\n"a$b": %é = add i8 %x, 1\n ret i8 %"\\C3\\A9" }')
    (function,) = module.functions.values()
    assert (function.name, plain_name(function.name), function.blocks[0].name) == ('"\\C3\\A9"', "é", '"a$b"')


def test_recursive_and_forward_types():
    module = parse("%a = type { {%b}*, %c }\n%b = type { %a }\n%c = type { float }\n@g = external global %b")
    assert module.globals["g"].type == StructType((StructType((POINTER, StructType((F32,)))),))


def test_the_forms_of_main():
    text = """define float @f(i8 %x) denormal_fpenv(preservesign, float: ieee|dynamic) {
      %y = sitofp nsz i8 %x to float
      ret float -snan(0x3) }"""
    function = parse(text).functions["f"]
    assert function.attributes == {
        '"denormal-fp-math"': "preserve-sign,preserve-sign",
        '"denormal-fp-math-f32"': "ieee,dynamic",
    }
    cast, ret = function.instructions()
    assert (cast.flags, ret.operands[0].bits) == ({"nsz"}, 0xFF800003)


def test_the_constant_expressions_of_old_versions():
    text = """@t = external global { [2 x i8*] }
      @a = global i8** getelementptr ({ [2 x i8*] }, { [2 x i8*] }* @t, i32 0, inrange i32 0, i32 1)
      @b = global i8 select (i1 icmp eq (i8*** @a, i8*** null), i8 1, i8 zext (i1 true to i8))"""
    select = parse(text).globals["b"].initializer.instruction
    assert (select.opcode, select.operands[0].instruction.predicate) == ("select", "eq")


def test_functions_with_one_header_share_nothing():
    template = "${0} = comdat any define void @{0}(i8 noundef %x) cold comdat !dbg !{1} {{ ret void }} !{1} = !{{}}\n"
    text = template.format("f", 0) + template.format("g", 1)
    f, g = parse(text).functions.values()
    f.attributes.clear()
    f.parameters[0].attributes.clear()
    assert print_function(g).startswith("define void @g(i8 noundef %x) cold comdat($g) !dbg !1 {")


@pytest.mark.parametrize(
    "bad",
    [
        "define void @bad() {\n  %x = frob i8 1\n}",
        "define void @bad(flaot %x) {\n  ret void\n}",
        'define void @bad() {\n  "ret void\n}',
        "define void @bad() ; {\n  ret void\n}",
        "define void @bad() {\n  { ret void\n}",
        "define void @bad() {\n  } ret void\n}",
    ],
)
def test_a_bad_function_costs_only_itself(bad):
    module = parse(f"define void @f() {{\n  ret void\n}}\n{bad}\ndefine void @g() {{\n  ret void\n}}\n")
    assert [len(module.functions[name].blocks) for name in "fg"] == [1, 1]
    with pytest.raises(InputError) as caught:
        _ = module.functions["bad"].blocks
    assert caught.value.span.line in (4, 5)


@pytest.mark.parametrize(
    ("full", "name"),
    [
        ("llvm.sqrt", "llvm.sqrt"),
        ("llvm.sqrt.nxv4bf16", "llvm.sqrt"),
        ("llvm.fabs.float", "llvm.fabs"),
        ("llvm.fptrunc.round.f16.f32", "llvm.fptrunc.round"),
        ("llvm.convert.to.fp16.f32", "llvm.convert.to.fp16"),
        ("llvm.memcpy.p0i8.p0i8.i64", "llvm.memcpy"),
        ("llvm.memcpy.element.unordered.atomic.p0.p0.i32", "llvm.memcpy.element.unordered.atomic"),
        ("llvm.expect.with.probability.i1", "llvm.expect.with.probability"),
        ("llvm.experimental.constrained.fpext.ppcf128.f64", "llvm.experimental.constrained.fpext"),
        ("llvm.lifetime.start.p0", "llvm.lifetime.start"),
        ("sin.f32", "sin.f32"),
    ],
)
def test_intrinsic_names(full, name):
    assert intrinsic_name(full) == name


def test_intrinsic_suffixes():
    types = (F32, VectorType(4, F32), VectorType(2, IntType(8), True), POINTER)
    assert list(map(intrinsic_suffix, types)) == ["f32", "v4f32", "nxv2i8", "p0"]


def test_a_change_to_one_function_does_not_reach_those_read_later():
    module = parse("define void @a(float %x) cold {\nret void\n}\ndefine void @b(float %x) cold {\nret void\n}")
    module.functions["a"].attributes.clear()
    module.functions["a"].parameters[0].attributes["noundef"] = ""
    assert (module.functions["b"].attributes, module.functions["b"].parameters[0].attributes) == ({"cold": ""}, {})
    assert module.functions["a"].attributes == {}


def test_the_floating_point_constant_expressions_of_llvm_14():
    constant = "fadd (float sitofp (i64 ptrtoint (ptr @g to i64) to float), float 1.000000e+00)"
    module = parse(f"@g = global i32 0\ndefine float @f() {{\nret float {constant.replace('ptr @', 'i32* @')}\n}}")
    assert print_value(next(module.functions["f"].instructions()).operands[0]) == constant
