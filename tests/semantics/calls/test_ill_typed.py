"""A call with the wrong types is an input error, unsupported or of an unknown function, and never an internal error."""

import re
from random import Random

import pytest
from case import check
from support import needs_llvm

from llfp.errors import InputError
from llfp.ir.catalogue.intrinsics import _SIGNATURES
from llfp.ir.catalogue.operations import C_FUNCTIONS
from llfp.ir.toolchain import run_opt
from llfp.semantics.definitions import DEFINITIONS
from llfp.semantics.targets import wasm, x86

TYPES = [
    *("i1", "i8", "i32", "i32", "i64", "half", "float", "float", "double", "double", "ppc_fp128", "ptr", "ptr"),
    *("<1 x double>", "<2 x double>", "<4 x float>", "<2 x i1>", "<2 x i32>", "<2 x ptr>", "<vscale x 2 x float>"),
    *("{ float, i32 }", "{ double, double }", "[2 x float]", "{}", "ptr addrspace(1)"),
]
WORDS = ("round.dynamic", "round.upward", "fpexcept.strict", "oeq", "nothing")
DEFINED = {
    f"llvm.{name}" for name in (*DEFINITIONS, *x86.DEFINITIONS, *wasm.DEFINITIONS) if re.fullmatch(r"[\w.]+", name)
}
INTRINSICS = DEFINED | set(_SIGNATURES)
NAMES = {
    "intrinsics": sorted(name for name in INTRINSICS if "x86" not in name),
    "x86": sorted(name for name in INTRINSICS if "x86" in name),
    "constrained": sorted(name.replace("llvm.", "llvm.experimental.constrained.") for name in INTRINSICS),
    "unknown": ["llvm.nothing", "llvm.x86.nothing", "llvm.aarch64.neon.fmax", "llvm.dbg.value", "llvm.", "llvm.x86."],
    "library": [*C_FUNCTIONS, "cabsf", "sinl", "__sincospi_stret", "__errno_location"],
}


def some_module(random, name):
    palette = random.sample(TYPES, random.randint(1, 3))
    result, types = (
        random.choice([*palette, "void"]),
        random.choices(palette, k=random.choice((0, 1, 1, 2, 2, 3, 4, 5))),
    )
    arguments = [
        f"{type_} {random.randrange(2) if type_[0] == 'i' and random.random() < 0.6 else f'%a{n}'}"
        for n, type_ in enumerate(types)
    ]
    words = [f'metadata !"{each}"' for each in random.choices(WORDS, k=random.choice((0, 0, 0, 0, 1, 2)))]
    header = f"({', '.join(f'{type_} %a{n}' for n, type_ in enumerate(types))}) {random.choice(('', 'strictfp'))}"
    call = f"{'%r = ' * (result != 'void')}call {result} @{name}({', '.join(arguments + words)})"
    end = "ret void" if result == "void" else f"ret {result} %r"
    declaration = f"declare {result} @{name}({', '.join(types + ['metadata'] * len(words))})"
    return (
        f"define {result} @src{header} {{\n{call}\n{end}\n}}\n"
        f"define {result} @tgt{header} {{\n{end.replace('%r', 'zeroinitializer')}\n}}\n{declaration}\n"
    )


@pytest.mark.parametrize("kind", NAMES)
def test_no_call_is_an_internal_error(kind):
    random = Random(0)
    for _ in range(1000):
        text = some_module(random, random.choice(NAMES[kind]))
        try:
            check(text, timeout=1, advice=False, undef_inputs=True)
        except InputError as error:
            assert str(error).startswith("case.ll:"), text
        except Exception as error:
            raise AssertionError(text) from error


@needs_llvm
def test_the_signatures_of_x86_and_wasm_intrinsics_are_llvms():
    calls = []
    overloaded = ((name, types) for forms in wasm.DEFINITIONS.forms.values() for types, name in forms.items())
    for name, (result, *types) in (*x86.DEFINITIONS.signatures().items(), *overloaded):
        arguments = (f"{each[1:]} 4" if each[0] == "#" else f"{each} zeroinitializer" for each in types)
        calls.append(f"call {result} @{name}({', '.join(arguments)})\n")
    checked = run_opt(f"define void @f() {{\n{''.join(calls)}ret void\n}}", ["-passes=verify"])
    assert checked.count("call ") == len(calls)
    assert "Unknown intrinsic" not in checked
    assert set(re.findall(r"declare .* @(llvm.x86[\w.]+)", checked)) == x86.DEFINITIONS.signatures().keys()


@pytest.mark.parametrize(
    ("call", "verdict"),
    [
        ("<4 x float> @llvm.x86.sse.min.ss(<4 x float> %x, <4 x float> %x)", "correct"),
        ("<4 x float> @llvm.x86.sse.min.ss(<4 x float> %x)", "unsupported"),
        ("<4 x float> @llvm.x86.sse2.min.sd(<4 x float> %x, <4 x float> %x)", "unsupported"),
        ("<4 x float> @llvm.x86.sse.cmp.ps(<4 x float> %x, <4 x float> %x, i8 %n)", "unsupported"),
        ("<4 x float> @llvm.experimental.constrained.fabs(<4 x float> %x)", "unsupported"),
        ("<4 x float> @llvm.fadd(<4 x float> %x, <4 x float> %x)", "unsupported"),
    ],
)
def test_only_a_real_intrinsic_has_a_meaning(call, verdict):
    header = "(<4 x float> %x, i8 %n)"
    text = f"define void @src{header} {{\ncall {call}\nret void\n}}\ndefine void @tgt{header} {{\nret void\n}}"
    assert check(text, undef_inputs=True).verdict == verdict
