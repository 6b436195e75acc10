"""Invalid IR is refused with its cause and place. `^` marks the place in each case."""

import random
import re
import subprocess

import pytest
from support import needs_llvm, tool

from llfp.errors import InputError
from llfp.ir import parse
from llfp.ir.catalogue.intrinsics import _SIGNATURES

BODIES = {
    "%a = fadd float %x, ^%nope": "%nope is not defined",
    "%a = fadd float %x^:, %x": "expected ',', found ':'",
    "%a = fadd float %x, ^%d": "%d has type double, expected float",
    "br label %b\nb: %a = phi float [^%e, %0]\n %e = add i32 1, 1": "%e has type i32, expected float",
    "^%x = fneg float 1.0": "%x is already defined",
    "%5 = fneg float %x\n^%2 = fneg float %x": "expected the number 6",
    "^%a = store float %x, ptr %p": "gives no value",
    "%a = fadd ^i32 %i, %i": "expected a floating-point type, found i32",
    "%a = add ^float %x, %x": "expected an integer type",
    "%a = add ^nnan i32 %i, %i": "expected a type, found 'nnan'",
    "%a = fadd float %x, ^1": "a decimal needs a point",
    "%a = fcmp ^eq float %x, %x": "expected a predicate of fcmp",
    "%a = fpext double %d to ^float": "fpext cannot convert double to float",
    "%a = fptrunc half 0.0 to ^bfloat": "cannot convert",
    "%a = bitcast float %x to ^i64": "cannot convert",
    "%a = sitofp i32 %i to ^<1 x float>": "cannot convert",
    "%a = select ^i32 %i, float %x, float %x": "cannot select",
    "%a = select i1 %c, float %x, ^double %d": "expected a value of type float",
    "%a = select ^nnan i1 %c, i32 %i, i32 %i": "fast-math flags do not apply to i32",
    "%a = shufflevector <1 x i8> undef, <1 x i8> undef, ^<1 x i32> <i32 2>": "below 2",
    "%a = fneg <2 x float> ^<float 1.0>": "has 2 elements, found 1",
    "%a = fneg <1 x float> ^<float %x>": "a constant cannot hold %x",
    "%a = extractvalue { i8 } undef, ^1": "has no field 1",
    "%a = getelementptr { i8 }, ptr %p, i32 0, ^i32 %i": "must be an i32 constant",
    "%a = load ^void, ptr %p": "has no size",
    "%a = load float, ptr %p, align ^3": "power of two",
    "ret ^float %x": "the function returns void, not float",
    "%a = fneg float %x\n^b:": "must end with a terminator",
    "^br label %nope": "block %nope is not defined",
    "top: ^br label %top": "the entry block cannot be branched to",
    "switch i32 %i, label %b [i32 1, label %b i32 ^1, label %b]\nb:": "already has this case",
    "^%a = fneg float %a": "%a is used before it is defined",
    "br i1 %c, label %l, label %r\nl: %a = fneg float %x br label %r\nr: ^fneg float %a": "not defined on every path",
    "br i1 %c, label %l, label %r\nl: br label %r\nr: ^%a = phi i8 [0, %l]": "no value for the predecessor %0",
    "br label %b\nb: ^%a = phi i8 [0, %0], [1, %b]": "%b is not a predecessor",
    "br i1 %c, label %b, label %b\nb: ^%a = phi i8 [0, %0]": "one value for each edge",
    "br i1 %c, label %b, label %b\nb: ^%a = phi i8 [0, %0], [1, %0]": "two different values",
    "br label %b\nb: fneg float %x ^%a = phi i8 [0, %0]": "a phi must come before",
    "br label %b\nb: ^%a = phi i8 [%a, %0]": "not defined on every path through %0",
    "%a = invoke i8 %p() to label %n unwind label %u\nu: landingpad i8 cleanup ^freeze i8 %a br label %n\nn:": "path",
    "invoke void %p() to label %n unwind label %u\nu: ^landingpad i8 br label %n\nn:": "needs a clause",
    "br label %b\nb: fneg float %x ^landingpad i8 cleanup": "must come first",
    "^invoke void %p() to label %n unwind label %u\nu: br label %n\nn:": "has no landingpad",
    "^br label %u\nu: landingpad i8 cleanup": "only an exception can reach",
    "call void ^@nope()": "@nope is not defined",
    "call void (i8) ^%p(float %x)": "do not match the function type",
    "%a = call double ^@llvm.fabs.f32(double %d)": "is declared as float (float)",
    "%a = call float ^@llvm.fma.f32(float %x, float %x)": "llvm.fma has the form float (float, float, float)",
    "%a = call i1 ^@llvm.is.fpclass.f32(float %x, i32 %i)": "must be an integer constant",
    "%a = call i1 ^@llvm.is.fpclass.f32(float %x, i32 1024)": "at most 1023",
    'call float ^@llvm.experimental.constrained.ceil.f32(float %x, metadata !"strict")': "one of fpexcept.ignore",
    "%a = fneg float %x, !fpmath ^!7": "!7 is not defined",
    "%a = fneg float %x, !fpmath ^!{float -1.0}": "one positive, finite float",
    "%a = load i8, ptr %p, !range ^!{i8 1}": "pairs of different bounds",
    "%a = load i8, ptr %p, !range ^!{i8 -1, i8 255}": "pairs of different bounds",
    "%a = load i8, ptr %p, !range ^!{i32 1, i32 2}": "of the integer type of the result",
    "%a = load ptr, ptr %p, !align ^!{i64 3}": "a power of two",
    "%a = load ptr, ptr %p, !dereferenceable ^!{}": "one i64",
}
MODULES = {
    "define void @f(ptr initializes(^(0)) %p) { ret void }": "expected intervals of bytes",
    "define void @f(float nofpclass(^nans) %x) { ret void }": "expected a floating-point class",
    "declare void @f(float nofpclass(^0))": "from 1 to 1023",
    "declare void @f(^i32 nofpclass(nan))": "nofpclass does not apply to i32",
    "declare float @f() ^nofpclass(nan)": "applies to a value",
    "declare void @f(^i32 readonly)": "readonly does not apply to i32",
    "declare float @f(^i32 returned)": "returned does not apply to i32 where the result is float",
    "declare void @f(^i32 range(i8 0, 1))": "does not apply to i32",
    "declare void @f(i8 range(^i8 1, 1))": "must differ",
    "declare void @f(i8 range(i8 0, ^256))": "does not fit i8",
    "declare void @f() memory(argmem: ^reads)": "expected none, read",
    'attributes #0 = { "denormal-fp-math"=^"flush" }\ndeclare void @f() #0': "takes one or two of",
    "declare void @f() denormal_fpenv(^flush)": "expected a denormal mode",
    "declare void @f()\ndeclare void ^@f()": "@f is already defined",
    "^define void @f() {\n  ret void": "missing or not closed",
    "%t = type { ^%t }\n@g = global %t undef": "contains itself",
    "@g = global ^%t undef": "names none",
    "^!0 = !{i32 1,": "must be a whole metadata node",
    "^%a = add i8 1, 2": "instructions belong in a function",
    'target datalayout = ^"e-i64:63"': "invalid part",
    "^int main() {}": "expected a definition or a declaration, found 'int'",
    "declare void @f()\n^/* declare void @g()": "the comment is not closed",
}
HEADER = "define void @f(float %x, double %d, i32 %i, i1 %c, ptr %p) personality ptr @f {"
CASES = MODULES | {
    f"declare float @llvm.fabs.f32(float)\n{HEADER}\n{body}\nret void\n}}": cause for body, cause in BODIES.items()
}


def fault(text):
    try:
        for function in parse(text, "bad.ll").functions.values():
            _ = function.blocks
    except InputError as error:
        return error
    return None


def llvm_accepts(text):
    return not subprocess.run([tool("opt"), "-disable-output"], input=text.encode(), capture_output=True).returncode


@pytest.mark.parametrize(("marked", "cause"), CASES.items(), ids=CASES.values())
def test_cause_and_place(marked, cause):
    text = marked.replace("^", "")
    lines = marked.partition("^")[0].split("\n")
    error = fault(text)
    assert cause in error.message
    assert error.span[:3] == ("bad.ll", len(lines), len(lines[-1]) + 1)
    assert error.source_line == text.split("\n")[len(lines) - 1]


@needs_llvm
def test_llvm_refuses_them_too():
    assert [marked for marked in CASES if llvm_accepts(marked.replace("^", ""))] == []


def test_a_call_need_not_match_a_plain_declaration():
    assert not fault("declare i8 @g(i8)\ndefine float @f() { %a = call float @g() ret float %a }")


@pytest.mark.parametrize(
    "text",
    [
        "@g = global i65537 0",
        "@g = global <65537 x i8> undef",
        "@g = global i8 " + "1" * 30_000,
        "@g = external global " + "[1 x " * 100_000 + "i8" + "]" * 100_000,
        "@g = external global " + "{" * 100_000 + "i8*" + "}" * 100_000,
        "@g = global i8 " + "xor (i8 1, i8 " * 5_000 + "1" + ")" * 5_000,
        "%0 = type { i8 }\n" + "".join(f"%{n + 1} = type {{ %{n} }}\n" for n in range(500)),
        "".join(f"%t{n} = type {{ %t{n + 1} }}\n" for n in range(500)) + "%t500 = type { i8 }",
        "%0 = type { i8 }\n" + "".join(f"%{n + 1} = type {{ %{n}, %{n} }}\n" for n in range(60)),
    ],
    ids=lambda text: text[:24],
)
def test_limits(text):
    assert "the limit of" in fault(text).message


@pytest.mark.parametrize(("text", "cause"), [("", "no LLVM IR"), ("; only\n", "no LLVM IR"), ("BC\0", "binary")])
def test_no_ir_at_all(text, cause):
    assert cause in fault(text).message


STRINGS = {"R": "round.upward", "X": "fpexcept.strict", "C": "olt", "D": "eq"}


def sample_types(name, signature):
    """Types that fit the letters of a signature."""
    lanes = "<2 x {}>".format
    shaped = lanes if "M" in signature else str
    parts = int(name[-1]) if "interleave" in name else 1
    element = "i32" if "W" in signature or name.endswith(("reduce.add", "match")) else "float"
    kinds = {"F": shaped("float"), "B": shaped("i1"), "P": shaped("ptr"), "T": "i32", "f": "float", "e": element}
    kinds |= {"I": shaped("i64" if "ptrmask" in name else "i32"), "J": shaped("i16" if "trunc" in name else "i64")}
    kinds |= dict.fromkeys("nk", "i32") | dict.fromkeys("pq", "ptr") | dict.fromkeys("VWYZ", lanes(element))
    kinds |= {"A": f"<{2 * parts} x {element}>", "M": lanes("i1"), "G": shaped("double" if "fpext" in name else "half")}
    kinds |= {"Y": "<1 x float>"}

    def spelled(pattern):
        if pattern[0] == "{":
            return "{ " + ", ".join(map(spelled, pattern[1:-1].split(","))) + " }"
        return kinds.get(pattern, pattern.lstrip("#"))

    return list(map(spelled, signature))


def intrinsic_call(name, types):
    arguments = [f'metadata !"{STRINGS[each]}"' if each in STRINGS else f"{each} zeroinitializer" for each in types[1:]]
    sizes = {"llvm.matrix.multiply": (1, 1, 2), "llvm.experimental.get.vector.length": (2, 0)}
    sizes = sizes.get(name, (2, 1) if "matrix" in name else ())
    for place, size in enumerate(sizes, len(arguments) - len(sizes)):
        arguments[place] = arguments[place].replace("zeroinitializer", str(size))
    return f"call {types[0]} @{name}({', '.join(arguments)})\n"


@needs_llvm
def test_the_signatures_of_intrinsics_are_llvms():
    rng, calls = random.Random(0), []
    retired = ("llvm.flt.rounds", "llvm.convert.to.fp16", "llvm.convert.from.fp16", "llvm.experimental.vp.splat")
    proposed = re.compile(r"llvm\.(is[a-z]+|signbit|fpclassify|ssa\.copy)")
    for name, (signature, *_) in (each for each in _SIGNATURES.items() if not proposed.fullmatch(each[0])):
        types = sample_types(name, signature)
        if name not in retired and "convergence" not in name:  # a token needs a convergent function
            calls.append(intrinsic_call(name, types))
            types[rng.choice([place for place, each in enumerate(signature) if each != "T"])] = "[1 x i8]"
            assert fault(f"define void @f() {{ {intrinsic_call(name, types)} ret void }}"), name
    body = "".join(calls).replace("address(ptr zeroinitializer", "address(ptr @t")
    body = re.sub(r"(lifetime.\w+\(ptr) zeroinitializer", r"\1 poison", body)
    body = re.sub(r"(column.major.*? i32) zeroinitializer", r"\1 2", body)
    text = f"@t = thread_local global i8 0\ndefine void @f() {{ {body} ret void }}"
    assert not fault(text)
    assert llvm_accepts(text)


@pytest.mark.parametrize("operands", ["i32 -1", "i32 1024", "i1 true", "", "i32 1, i32 2"])
def test_a_bad_mask_in_the_metadata_of_main(operands):
    error = fault(f"{HEADER}\n%a = load float, ptr %p, !nofpclass !0\nret void\n}}\n!0 = !{{{operands}}}")
    assert error.message == "!nofpclass takes one i32 from 1 to 1023"
