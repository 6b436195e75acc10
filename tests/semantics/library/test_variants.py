"""Vector maths libraries, and the variants that an attribute offers."""

import ctypes
import math
import re
import subprocess
from ctypes.util import find_library
from itertools import product
from platform import machine
from random import Random

import pytest
from case import case, table
from support import needs_clang, needs_llvm, tool

import llfp
from llfp.ir.catalogue.operations import C_FUNCTIONS, OPERATIONS, Trait, c_functions_with
from llfp.ir.catalogue.vector_libraries import VARIANTS, declared_variant, offers
from llfp.kernel.contracts.variants import are_true_offers

PURE = "nounwind willreturn memory(none)"
V2, MASK = "<2 x double>", "<2 x i1>"


def by_lanes(callee, marks=PURE, arguments=("", "")):
    return "".join(
        f"%x{n} = extractelement {V2} %x, i32 {n}; %y{n} = call double @{callee}(double %x{n}{rest}) {marks}; "
        f"%v{n} = insertelement {V2} {'%v0' if n else 'poison'}, double %y{n}, i32 {n}; "
        for n, rest in enumerate(arguments)
    )


def vectorised(scalar, call, expect, prelude="", after="", back=""):
    """`scalar` leaves its lanes in `%v1`, and so does `call`."""
    head = f"define {V2} @f({V2} %x, {MASK} noundef %m, ptr %p, i32 %n)"
    body = f"«{scalar}|{call}; » {after or f'ret {V2} %v1'}"
    calls = re.findall(r"call (<.*?>|\w+) (@\w+)\((.*?)\)", body)
    declarations = {name: f"declare {result} {name}({types}); " for result, name, types in calls if name not in prelude}
    text = f"{prelude}; {''.join(declarations.values())}{head} {{ {body} }}"
    return case(text, expect, back=back, name=f"{' '.join(dict.fromkeys(each[1] for each in calls))} {expect}")


def of_library(scalar, name, expect, marks=PURE, **more):
    return vectorised(by_lanes(scalar, marks), f"%v1 = call {V2} @{name}({V2} %x) {marks}", expect, **more)


KEEPING_ACTIVE = f"%r = select {MASK} %m, {V2} %v1, {V2} zeroinitializer; ret {V2} %r"
MASKED = f"%v1 = call {V2} @_ZGVnM2v_cos({V2} %x, {MASK} %m) {PURE}"
STORING = by_lanes("modf", "", (", ptr %p", ", ptr %q")).replace("%x0 =", "%q = getelementptr i8, ptr %p, i64 8; %x0 =")

test_libraries = table(
    *(
        each
        for name in "_ZGVbN2v_sin _simd_sin_d2 __sind2 __svml_sin2 amd_vrd2_sin armpl_vsinq_f64".split()  # noqa: SIM905
        for each in (of_library("sin", name, "allowed"), of_library("cos", name, "incorrect"))
    ),
    of_library("llvm.log2.f64", "__svml_log22", "allowed", back="allowed"),
    of_library("llvm.log2.f64", "__svml_log2", "incorrect"),
    of_library("sin", "__svml_sin4", "unknown"),
    of_library("sin", "_ZGVbN4v_sin", "unknown"),
    of_library("sin", "_ZGVbN2v_sin", "unproved", prelude=f"declare {V2} @_ZGVbN2v_sin({V2}) nobuiltin"),
    of_library("__exp_finite", "_ZGVbN2v___exp_finite", "allowed"),
    of_library("__exp_finite", "__svml_exp2", "allowed", marks=""),
    of_library("log", "__svml_log2", "allowed", marks=""),
    of_library("tgamma", "_ZGVnN2v_tgamma", "allowed"),
    of_library("tgamma", "_ZGVnN2v_lgamma", "incorrect"),
    of_library("lgamma", "_ZGVnN2v_lgamma", "allowed"),
    of_library("lgamma", "_ZGVnN2v_lgamma", "unknown", marks=""),
    vectorised(by_lanes("log", ""), f"%v1 = call {V2} @__svml_log2({V2} %x) {PURE}", "incorrect"),
    vectorised(by_lanes("cos"), MASKED, "allowed", after=KEEPING_ACTIVE),
    vectorised(by_lanes("cos"), MASKED, "incorrect"),
    vectorised(STORING, f"%v1 = call {V2} @_ZGVnN2vl8_modf({V2} %x, ptr %p)", "allowed"),
    vectorised(
        STORING,
        f"%ps = getelementptr double, ptr %p, <2 x i64> <i64 0, i64 1>; "
        f"%v1 = call {V2} @_ZGVnN2vv_modf({V2} %x, <2 x ptr> %ps)",
        "allowed",
    ),
    vectorised(STORING, f"%v1 = call {V2} @armpl_vmodfq_f64({V2} %x, ptr %p)", "allowed"),
    vectorised(STORING, f"%v1 = call {V2} @_ZGVnN2vl16_modf({V2} %x, ptr %p)", "incorrect"),
    vectorised(STORING, f"%v1 = call {V2} @_ZGVnM2vl8_modf({V2} %x, ptr %p, {MASK} %m)", "incorrect"),
)


def for_intrinsic(name, intrinsic, type_, expect):
    declared = f"declare {type_} @{name}({type_}) {PURE}"
    body = f"%r = call {type_} @«llvm.{intrinsic}|{name}»({type_} %x); ret {type_} %r"
    return case(f"{declared}; define {type_} @f({type_} %x) {{ {body} }}", expect, name=f"{name} {type_}")


NX2, ALL = "<vscale x 2 x double>", "<vscale x 2 x i1> splat (i1 true)"
test_a_name_must_fit_its_library = table(
    for_intrinsic("vfloorf", "floor.v4f32", "<4 x float>", "allowed"),
    for_intrinsic("vroundf", "round.v4f32", "<4 x float>", "unproved"),
    for_intrinsic("vfloorf", "floor.v8f32", "<8 x float>", "unproved"),
    for_intrinsic("armpl_vsinq_f64", "sin.v4f64", "<4 x double>", "unproved"),
    for_intrinsic("_ZGVsNxv_sin", "sin.nxv2f64", NX2, "allowed"),
    for_intrinsic("_ZGVsNxv_sin", "sin.v2f64", V2, "unproved"),
    for_intrinsic("_ZGVnN2v_sin", "sin.nxv2f64", NX2, "unproved"),
    for_intrinsic("armpl_vsinq_f64", "sin.nxv2f64", NX2, "unproved"),
    vectorised(
        *(f"%v1 = call {V2} @{n}({V2} %x, ptr %p); " for n in ("_ZGVnN2vl8_frexp", "amd_vrd2_frexp")), "unproved"
    ),
)

test_lanes_that_do_not_show = table(
    *(
        case(
            f"declare {NX2} @{name}({NX2}, <vscale x 2 x i1>) {PURE}; define {NX2} @f({NX2} %x) {{ "
            f"%r = call {NX2} «@llvm.sin.nxv2f64({NX2} %x)|@{name}({NX2} %x, {ALL})»; ret {NX2} %r }}",
            expect,
            name=name,
        )
        for name, expect in {
            "armpl_svsin_f64_x": "allowed",
            "_ZGVsMxv_sin": "allowed",
            "_ZGVsMxv_cos": "incorrect",
        }.items()
    ),
    case(
        f"declare {NX2} @_ZGVsMxvl8_modf({NX2}, ptr, <vscale x 2 x i1>); define double @f({NX2} %x, ptr %p) {{ "
        f"%far = getelementptr i8, ptr %p, i64 128; store double 1.0, ptr %far; "
        f"%r = call {NX2} @_ZGVsMxvl8_modf({NX2} %x, ptr %p, {ALL}); "
        "%v = load double, ptr %far; ret double «%v|1.0» }",
        "unproved",
    ),
    case(
        f"declare {V2} @_ZGVnM2v_cos({V2}, {MASK}); define void @f() {{ "
        f"call «|nnan» noundef {V2} @_ZGVnM2v_cos({V2} zeroinitializer, {MASK} zeroinitializer) {PURE}; ret void }}",
        "incorrect",
    ),
    case(
        f"declare double @log(double); declare {V2} @_ZGVbN2v_log({V2}); define {V2} @f({V2} %x) {{ "
        f"call double @log(double 2.0); %r = call {V2} @«llvm.log.v2f64|_ZGVbN2v_log»({V2} %x); ret {V2} %r }}",
        "unrefuted",
    ),
)


def offered(parameters, expect, marks=PURE, mask="", **more):
    """`@g` is called on each lane, with `%n` and `%n + 1`."""
    attribute = f'{marks} {VARIANTS}="_ZGV_LLVM_{"M" if mask else "N"}2{parameters}_g(wide)"'
    scalar = "%k = add i32 %n, 1; " + by_lanes("g", attribute, (", i32 %n", ", i32 %k"))
    prelude = f"declare double @g(double, i32); declare {V2} @wide({V2}, i32{mask and f', {MASK}'})"
    call = f"%v1 = call {V2} @wide({V2} %x, i32 %n{mask and f', {MASK} {mask}'})"
    return vectorised(scalar, call, expect, prelude, **more)


def offering(scalar, entry, expect):
    name = entry.partition("(")[2].removesuffix(")")
    return case(
        f"declare {V2} @{name}({V2}); declare double @{scalar}(double); define double @f(double %x) "
        f'{{ %r = call double @{scalar}(double %x) «|{VARIANTS}="{entry}"»; ret double %r }}',
        expect,
        back="correct",
    )


test_offers = table(
    offered("vl", "correct"),
    offered("vu", "unproved"),
    offered("vl2", "unproved"),
    offered("vl", "unknown", marks="nounwind"),
    offered("vl", "correct", mask="%m", after=KEEPING_ACTIVE),
    offered("vl", "unproved", mask="%m"),
    offering("sin", "_ZGV_LLVM_N2v_sin(__svml_sin2)", "correct"),
    offering("llvm.sin.f64", "_ZGV_LLVM_N2v_llvm.sin.f64(__svml_sin2)", "correct"),
    offering("sin", "_ZGV_LLVM_N2v_sin(__svml_cos2)", "unknown"),
    offering("sin", "_ZGV_LLVM_N4v_sin(__svml_sin2)", "unknown"),
    offering("sin", "_ZGV_LLVM_N2v_sin(mine)", "unknown"),
    offering("llvm.sin.f64", "_ZGV_LLVM_N2v_llvm.sin.f64(__svml_cos2)", "unknown"),
)


def every_scalar_call():
    calls = []
    for name in sorted(c_functions_with(Trait.FLOAT) - {"cabs", "sincospi_stret"}):
        for suffix, f, overload in (("", "double", "f64"), ("f", "float", "f32")):
            types = {"f": f, "i": "i32", "l": "i64", "L": "i64", "p": "ptr", "v": "void"}
            result, *parameters = map(types.get, C_FUNCTIONS[name].signature.replace(":", ""))
            names = [name + suffix, f"__{name}{suffix}_finite"]
            names += [f"llvm.{name}.{overload}"] * bool(re.fullmatch("F[ F]*", OPERATIONS.get(name, [0, ""])[1]))
            calls += [(result, each, parameters) for each in names]
    lines = [f"call {result} @{name}({', '.join(f'{e} poison' for e in types)})" for result, name, types in calls]
    declarations = [f"declare {result} @{name}({', '.join(types)})" for result, name, types in calls]
    return "\n".join([*declarations, "define void @f() {", *lines, "ret void }"])


@needs_llvm
@pytest.mark.parametrize(
    ("library", "triple"),
    [
        ("Accelerate", "arm64-apple-macosx"),
        ("Darwin_libsystem_m", "arm64-apple-macosx"),
        ("MASSV", "powerpc64le-linux-gnu"),
        ("sleefgnuabi", "riscv64-linux-gnu"),
        *((each, "x86_64-linux-gnu") for each in ("LIBMVEC", "SVML", "AMDLIBM")),
        *((each, "aarch64-linux-gnu") for each in ("LIBMVEC", "sleefgnuabi", "ArmPL")),
    ],
)
def test_each_variant_that_llvm_offers_is_known_for_the_same_function(library, triple):
    command = [tool("opt"), "-S", "-passes=inject-tli-mappings", f"-vector-library={library}", f"-mtriple={triple}"]
    done = subprocess.run(command, input=every_scalar_call(), capture_output=True, text=True, check=True)
    module = llfp.parse(done.stdout)
    function = module.functions["f"]
    calls = [each for each in function.instructions() if each.call and offers(each.call.attributes)]
    names = {name for each in calls for name in offers(each.call.attributes)}
    assert len(names) > 20 and not {each for each in names if not declared_variant(module.functions[each])}
    assert not [each.call.attributes for each in calls if not are_true_offers(function, each)]


@needs_clang
@pytest.mark.skipif(machine() != "x86_64" or not find_library("mvec"), reason="needs glibc's libmvec on x86-64")
def test_libmvec_agrees_with_the_model_in_each_lane(tmp_path):
    """It promises 4 ulp, and `run` gives the correctly rounded value."""
    calls = [(name, "v") for name in ("sin", "cos", "exp", "log")] + [("pow", "vv")]
    names = {f"_ZGVbN2{kinds}_{name}": len(kinds) for name, kinds in calls}
    text = "".join(
        f"declare {V2} @{name}({', '.join([V2] * count)}) {PURE}\n"
        f"define double @of{name}(double %a, double %b, double %c, i32 %lane) {{\n"
        f"%h = insertelement {V2} poison, double %a, i32 0\n%x = insertelement {V2} %h, double %b, i32 1\n"
        f"%y = insertelement {V2} splat (double 2.5), double %c, i32 1\n"
        f"%v = call {V2} @{name}({', '.join([f'{V2} %x', f'{V2} %y'][:count])})\n"
        f"%r = extractelement {V2} %v, i32 %lane\nret double %r }}\n"
        for name, count in names.items()
    )
    command = [tool("clang"), "-w", "-shared", "-fPIC", "-x", "ir", "-", "-lmvec", "-o", tmp_path / "lanes.so"]
    subprocess.run(command, input=text, text=True, check=True)
    library, module, random = ctypes.CDLL(tmp_path / "lanes.so"), llfp.parse(text), Random(0)
    for name, lane, _ in product(names, (0, 1), range(6)):
        numbers = [random.choice((0.0, -0.0, math.inf, *(random.uniform(-3, 20) for _ in range(9)))) for _ in range(3)]
        native = library[f"of{name}"]
        native.restype = ctypes.c_double
        theirs = native(*map(ctypes.c_double, numbers), lane)
        result = llfp.run(module.functions[f"of{name}"], *numbers, lane).result
        ours = float(result.lanes[0].values[0].text)
        is_near = math.isfinite(ours) and abs(ours - theirs) <= 4 * math.ulp(ours)
        assert is_near or repr(ours) == repr(theirs), (name, numbers, lane)
