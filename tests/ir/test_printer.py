from pathlib import Path

import pytest
from support import needs, needs_clang, needs_llvm

from llfp.errors import InputError
from llfp.ir import copy_function, declare, parse, print_instruction, print_module, print_value, read
from llfp.ir.model import Block, Call, Global, GlobalVariable, Instruction, Local, Module, Scalar
from llfp.ir.toolchain import compile_to_ir, run_opt, run_tool
from llfp.ir.types import POINTER, VOID, IntType

EVERYTHING = Path(__file__).parent / "everything.ll"


def normal_form(text):
    return [line.partition("; preds =")[0].rstrip() for line in run_opt(text, []).splitlines()]


def from_model(text):
    module = parse(text)
    assert sum(len(function.blocks) for function in module.functions.values())
    return print_module(module)


def test_an_untouched_module_is_its_text():
    assert print_module(read(EVERYTHING)) == EVERYTHING.read_text()
    assert print_module(parse("@g = global i8 0\n")) == "@g = global i8 0\n"


@needs_llvm
def test_everything_means_the_same_to_llvm():
    text = EVERYTHING.read_text()
    assert "one instruction on two lines" not in from_model(text)
    assert normal_form(from_model(text)) == normal_form(text)


@needs_clang
@pytest.mark.parametrize("options", ["-O0", "-O0 -g", "-O2 -g -ffast-math -fdiscard-value-names", "-ffp-model=strict"])
def test_clang(tmp_path, options):
    source = tmp_path / "a.cpp"
    source.write_text("""
        struct Shape { virtual double area() const; virtual ~Shape(); long double scale = 1.1L; };
        Shape::~Shape() {}
        template <class T> T dot(const T *a, const T *b, int n) { T s = 0; while (n--) s += a[n] * b[n]; return s; }
        float f(const float *a, int n) { try { Shape s; return dot(a, a, n) / s.area(); } catch (int) { return 0.1f; } }
    """)
    text = compile_to_ir(source, options.split())
    assert normal_form(from_model(text)) == normal_form(text)


@needs("opt", "rustc")
@pytest.mark.parametrize("level", "02")
def test_rustc(level):
    source = "#[no_mangle] pub fn norm(v: &[f64]) -> f32 { v.iter().map(|x| x * x).sum::<f64>().sqrt() as f32 }"
    options = ["-", "--crate-type=lib", "--emit=llvm-ir=-", "-g", f"-Copt-level={level}"]
    text = run_tool("rustc", options, "norm.rs", source.encode())
    assert normal_form(from_model(text)) == normal_form(text)


def test_one_line_forms():
    functions = read(EVERYTHING).functions
    multiply = functions["floats"].blocks[0].instructions[2]
    assert print_instruction(multiply) == "%c = fmul reassoc float %b, -0.000000e+00, !fpmath !1"
    assert print_instruction(multiply, brief=True) == "%c = fmul reassoc float %b, -0.000000e+00"
    assert print_value(multiply.operands[0]) == "%b"
    switch = functions["integers"].blocks[1].instructions[-1]
    assert print_instruction(switch) == "switch i8 %12, label %loop [ i8 0, label %done i8 -1, label %done ]"


@needs_llvm
def test_changes_are_printed_and_renumbered():
    module = read(EVERYTHING)
    function = module.functions["debugged"]
    multiply, add, ret = function.blocks[0].instructions
    float_ = multiply.type
    root = declare(module, "llvm.sqrt.f32", float_, [float_])
    call = Call(Global(POINTER, root.name), [], attributes={"nounwind": ""})
    inserted = Instruction("call", float_, [Local(float_, "0")], "77", frozenset({"nnan"}), call=call)
    unused = Instruction("fneg", float_, [Local(float_, "77")])
    add.operands[0] = Local(float_, "77")
    function.blocks[0].instructions = [inserted, unused, add, Instruction("br", VOID, [], labels=("new",))]
    function.blocks.append(Block("new", [ret]))
    printed = print_module(module)
    for line in (
        "%2 = call nnan float @llvm.sqrt.f32(float %0) nounwind\n  %3 = fneg float %2\n",
        "!DIArgList(float %4, float %0)",
        "ret float %4",
        "declare float @llvm.sqrt.f32(float)",
        module.functions["floats"].text,
    ):
        assert line in printed
    assert "new:" in normal_form(printed)


@needs_llvm
def test_a_deleted_value_is_poison_to_the_debugger():
    module = read(EVERYTHING)
    block = module.functions["debugged"].blocks[0]
    del block.instructions[0]
    block.instructions[0].operands[0] = Local(block.instructions[0].type, "0")
    assert "#dbg_value(float poison," in run_opt(print_module(module), [])


@needs_llvm
def test_headers_change_without_their_bodies_being_read():
    module = read(EVERYTHING)
    function = module.functions["floats"]
    del function.return_attributes["nofpclass"], function.attributes["memory"]
    module.functions["may_throw"].parameters[0].attributes["noundef"] = ""
    del module.functions["forwards"]
    printed = print_module(module)
    assert "one instruction on two lines" in printed
    again = parse(run_opt(printed, [])).functions
    assert again["floats"].return_attributes == {"noundef": ""}
    assert "memory" not in again["floats"].attributes
    assert "memory" in again["may_throw"].attributes
    assert again["may_throw"].parameters[0].attributes == {"noundef": ""}
    assert "forwards" not in again


@needs_llvm
def test_copies_are_independent_and_can_join_the_module():
    module = read(EVERYTHING)
    for name in ("debugged", "memory", "throws"):
        module.functions[f"{name}.copy"] = copy_function(module.functions[name], f"{name}.copy")
    before = print_module(module)
    for instruction in copy_function(module.functions["floats"]).instructions():
        instruction.operands.clear()
        instruction.metadata.clear()
        if instruction.call:
            instruction.call.attributes.clear()
    assert normal_form(print_module(module)) == normal_form(before)
    again = parse(run_opt(before, [])).functions
    assert (bool(again["debugged"].metadata), bool(again["debugged.copy"].metadata)) == (True, False)


@needs_llvm
def test_the_forms_of_main_are_printed_for_22():
    text = """define float @f(i8 %x) #0 {
      %y = uitofp nsz nneg i8 %x to float
      %z = fadd float %y, +inf
      ret float 0.1 }\nattributes #0 = { denormal_fpenv(float: dynamic) }"""
    printed = run_opt(from_model(text), [])
    for part in ("uitofp nneg i8", "0x7FF0000000000000", "0x3FB99999A0000000", '-f32"="dynamic,dynamic"'):
        assert part in printed


@needs_llvm
def test_a_module_built_from_nothing():
    module, byte = Module("new.ll", triple="aarch64"), IntType(8)
    module.globals["g"] = GlobalVariable("g", byte, Scalar(byte, 255), True, 1, "internal")
    module.metadata["!0"] = "!{}"
    function = declare(module, "f", byte, [byte])
    function.blocks = [Block("entry", [Instruction("ret", VOID, [Local(byte, "0")], metadata={"note": "!0"})])]
    expected = """target triple = "aarch64" @g = internal constant i8 -1, align 1
        define i8 @f(i8) { entry: ret i8 %0, !note !{} }"""
    assert normal_form(print_module(module)) == normal_form(expected)


@pytest.mark.parametrize("name", ["may_throw", "text", "other"])
def test_a_name_in_use_cannot_be_declared_otherwise(name):
    with pytest.raises(InputError, match="is needed"):
        declare(read(EVERYTHING), name, VOID, [])
