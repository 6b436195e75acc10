"""Arithmetic that LLVM respells is matched with no lemma, and only where the semantics agrees."""

import ast
import struct
from itertools import product

import pytest

import llfp
from llfp.check.decide import decide
from llfp.check.judgement import judge
from llfp.check.loops import by_simulation
from llfp.check.result import unknown
from llfp.kernel.proof import Proof
from llfp.kernel.sides import Goal
from llfp.solver.ladder import Ladder

OPCODES = {ast.Add: "fadd", ast.Sub: "fsub", ast.Mult: "fmul", ast.Div: "fdiv"}
CALLEES = {"abs": "llvm.fabs", "mad": "llvm.fmuladd", "root": "llvm.sqrt", "sqrt": "sqrt"}


def function(name, formula):
    """From a formula in Python's syntax. Equal parts are computed once."""
    lines = {}

    def value(node):
        if isinstance(node, ast.Name):
            return f"%{node.id}"
        if isinstance(getattr(node, "operand", node), ast.Constant):
            return f"0x{struct.pack('>d', ast.literal_eval(node)).hex()}"
        if isinstance(node, ast.UnaryOp):
            text = f"fneg double {value(node.operand)}"
        elif isinstance(node, ast.BinOp):
            text = f"{OPCODES[type(node.op)]} double {value(node.left)}, {value(node.right)}"
        else:
            text = f"call double @{CALLEES[node.func.id]}({', '.join(f'double {value(e)}' for e in node.args)})"
        return lines.setdefault(text, f"%v{len(lines)}")

    result = value(ast.parse(formula, mode="eval").body)
    body = "".join(f"{name} = {text}\n" for text, name in lines.items())
    parameters = ", ".join(f"double noundef %{each}" for each in "xyz")
    return f"define double @{name}({parameters}) {{\n{body}ret double {result}\n}}\n"


def pair(source, target):
    functions = llfp.parse(f"{function('src', source)}{function('tgt', target)}declare double @sqrt(double)").functions
    return functions["src"], functions["tgt"], llfp.Options(advice=False)


def is_matched(source, target, lemmas=lambda *_: unknown("", "")):
    return isinstance(by_simulation(Goal(*pair(source, target)), Ladder.within(20), lemmas), Proof)


@pytest.mark.parametrize(
    ("source", "right", "wrong"),
    [
        ("z + x * -3.0 / y", "z - x * 3.0 / y", "z + x * 3.0 / y"),
        ("-x - y", "-y - x", "-(x + y)"),
        ("x - 3.0", "x + -3.0", "-(3.0 - x)"),
        ("x / -4.0", "x * -0.25", "x * 0.25"),
        ("abs(-(x * y))", "abs(x * y)", "x * y"),
        ("abs(x) * abs(x)", "x * x", "abs(x) * x"),
        ("abs(x) / abs(y)", "abs(x / y)", "x / y"),
        ("x * 1.0 + -0.0", "x", "-x"),
        ("abs(x) + y + 0.0", "abs(x) + y", "x + y"),
        ("mad(x, y, -0.0)", "x * y", "mad(x, y, 0.0)"),
        ("mad(-x, y, z)", "mad(x, -y, z)", "mad(x, y, -z)"),
        ("mad(x, -1.0, z)", "z - x", "x - z"),
        ("mad(x, 0.0, z)", "x * 0.0 + z", "z"),
        ("mad(0.5, -3.0, z)", "z + -1.5", "z + 1.5"),
        ("mad(0.5, 3.0, 1.0)", "2.5", "2.0"),
        ("x / y", "x / y * 1.0", "x / y + 0.0"),
    ],
)
def test_a_respelling_needs_no_lemma(source, right, wrong):
    assert is_matched(source, right) and not is_matched(source, wrong)
    assert decide(*pair(source, right)).verdict == "correct"


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("x + y + 0.0", "x + y"),
        ("x", "x * 1.0"),
        ("x / 3.0", f"x * {1 / 3}"),
        (f"x / {2.0**-1074}", "x * 1e999"),
        ("x * 0.1 + z", "mad(x, 0.1, z)"),
        ("abs(x * y)", "abs(x) * abs(y)"),
    ],
)
def test_what_only_looks_like_one_is_not_matched(source, target):
    assert not is_matched(source, target)


@pytest.mark.parametrize("operator", "+-*/")
def test_signs_move_only_where_no_number_changes(operator):
    forms = [f"{c}({a}x {operator} {b}y)" for a, b, c in product(("", "-"), repeat=3)]
    pairs = [(a, b) for a in forms[::2] for b in (*forms, "x + y", "y - x") if a != b and is_matched(a, b)]
    assert pairs and all(decide(*pair(*each)).verdict == "correct" for each in pairs)


@pytest.mark.parametrize(("operand", "is_right"), [("x * x + 1.0", True), ("x * x - 1.0", False)])
def test_a_root_is_the_intrinsic_where_it_cannot_set_errno(operand, is_right):
    assert is_matched(f"y / sqrt({operand})", f"y / root({operand})", judge) == is_right


@pytest.mark.parametrize(("folded", "is_right"), [("-2.0", True), ("-2.5", False)])
def test_a_call_on_constants_is_folded(folded, is_right):
    assert is_matched("x * (1.0 - sqrt(9.0))", f"x * {folded}", judge) == is_right


def test_the_target_keeps_the_poison_of_a_value_that_the_source_was_rid_of():
    chosen = "%u = select i1 %t, float 7.0, float %x; %s = select i1 %t, float %x, float %u"
    show = "%y = fadd float %{}, 3.0; call void @show(float %y)", "%w = fmul float %{}, 2.5; call void @show(float %w)"
    bodies = [chosen, show[0].format("s"), show[1].format("x")], [show[0].format("x"), chosen, show[1].format("s")]
    texts = (
        f"define void @f(float %x, i1 %t) {{{';'.join(each)}; ret void; }} declare void @show(float)" for each in bodies
    )
    source, target = (llfp.parse(each.replace(";", "\n")).functions["f"] for each in texts)
    assert not isinstance(by_simulation(Goal(source, target, llfp.Options()), Ladder.within(20), judge), Proof)
