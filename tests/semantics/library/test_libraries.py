"""C's types and library on each triple: right and wrong twins, with exact verdicts."""

import re

from case import case, check, table
from semantics.strict import constrained, define

X86, I686, X32 = "x86_64-unknown-linux-gnu", "i686-unknown-linux-gnu", "x86_64-unknown-linux-gnux32"
ARM64, RISCV, S390 = "aarch64-unknown-linux-gnu", "riscv64-unknown-linux-gnu", "s390x-unknown-linux-gnu"
SOFT, HARD = "armv7-unknown-linux-gnueabi", "armv7-unknown-linux-gnueabihf"
MUSL, MAC, ANDROID = "x86_64-unknown-linux-musl", "arm64-apple-macosx", "aarch64-unknown-linux-android"
FREEBSD, NETBSD, MSVC = "x86_64-unknown-freebsd", "aarch64-unknown-netbsd", "x86_64-pc-windows-msvc"
NEWLIB, MINGW, BARE = "thumbv7em-none-eabihf", "x86_64-w64-windows-gnu", "x86_64-unknown-unknown"
_CALL = re.compile(r"call ((?:\w+cc )?)(?:nnan )?(<[^>]+>|\S+) @(?!llvm\.|helper)(\w+)\(((?:[^()]|\([^()]*\))*)\)")


def module(triple, signature, source, target, attributes="", prelude=""):
    """Whatever is called and not in the `prelude` is declared as its first call suggests."""
    declared = {}
    for convention, result, name, arguments in _CALL.findall(f"{source};{target}"):
        types = [re.match(r"<[^>]+>|\S+", each)[0] for each in arguments.split(", ") if each]
        if f"@{name}(" not in prelude:
            declared.setdefault(name, f"declare {convention}{result} @{name}({', '.join(types)})\n")
    if "strictfp" in attributes:
        source, target = (re.sub(r"(@fe\w+\([^;]*\))", r"\1 strictfp", each) for each in (source, target))
    text = f'target triple = "{triple}"\n{prelude}\n{"".join(declared.values())}'
    return text + define("src", source, signature, attributes) + define("tgt", target, signature, attributes)


def cases(name, signature, source, target, attributes="", prelude="", **triples):
    """Each keyword is a verdict, with the triples that give it."""
    return [
        case(module(triple, signature, source, target, attributes, prelude), expected, name=f"{name}-{triple}")
        for expected, listed in triples.items()
        for triple in ([listed] if isinstance(listed, str) else listed)
    ]


def strict(name, signature, source, target, prelude="", **triples):
    return cases(name, signature, source, target, "strictfp", prelude, **triples)


def absolute(name, call, type_="double", **rest):
    return cases(
        name, f"{type_} ({type_} noundef %x)", f"%r = call {call}", f"%r = call {type_} @llvm.fabs({type_} %x)", **rest
    )


def errno_after(call, function="__errno_location", int_="i32"):
    return f"%e = call ptr @{function}(); store {int_} 0, ptr %e; {call}; %r = load {int_}, ptr %e"


def stored_errno(code, function="__errno_location", int_="i32"):
    return f"%e = call ptr @{function}(); store {int_} {code}, ptr %e; ret {int_} {code}"


FABS, LOG = "double @fabs(double %x)", "call double @log(double -1.0)"
HUGE, TO_ZERO = "double 1.0e308", "call void @llvm.set.rounding(i32 0)"
TYPES = [
    absolute("fabsl of double", "double @fabsl(double %x)", correct=["", MAC, MSVC, HARD], unknown=[X86, ARM64, MINGW]),
    absolute("fabsl of x87", "x86_fp80 @fabsl(x86_fp80 %x)", "x86_fp80", correct=[X86, I686, MINGW], unknown=MSVC),
    absolute("fabsl of fp128", "fp128 @fabsl(fp128 %x)", "fp128", correct=[ARM64, RISCV, S390], unknown=[X86, MAC]),
    absolute("fabs of float", "float @fabs(float %x)", "float", correct="avr", incorrect=["", X86]),
    absolute("fabs of a vector", "<1 x double> @fabs(<1 x double> %x)", "<1 x double>", incorrect=["", X86]),
    absolute("no library", FABS, unknown=["nvptx64-nvidia-cuda", "amdgcn-amd-amdhsa"], correct=BARE),
    cases(
        "long",
        "i64 ()",
        "%r = call i64 @lround(double 2.5)",
        "ret i64 3",
        correct=[X86, MAC],
        unknown=[MSVC, I686, X32],
    ),
    cases("long long", "i32 ()", "%r = call i32 @llround(double 2.5)", "ret i32 3", incorrect=["", I686]),
    cases(
        "short int",
        "double ()",
        "%r = call double @ldexp(double 1.0, i16 2) memory(none)",
        "ret double 4.0",
        correct="msp430",
        incorrect=["", X86],
    ),
    cases(
        "wide int",
        "double ()",
        "%r = call double @ldexp(double 1.0, i32 2) memory(none)",
        "ret double 4.0",
        correct=["", X86],
        incorrect="msp430",
    ),
    cases(
        "stored int",
        "i16 ()",
        "%p = alloca i16; call double @frexp(double 8.0, ptr %p); %r = load i16, ptr %p",
        "ret i16 4",
        correct="msp430",
    ),
    cases(
        "stored quotient",
        "i16 ()",
        "%p = alloca i16; call double @remquo(double 7.0, double 2.0, ptr %p); %r = load i16, ptr %p",
        "ret i16 5",
        incorrect="msp430",
    ),
]
BUILT_IN = [
    absolute("nobuiltin call", f"{FABS} nobuiltin", incorrect=X86),
    absolute("nobuiltin", FABS, prelude="declare double @fabs(double) nobuiltin", incorrect=X86),
    absolute("builtin call", f"{FABS} builtin", prelude="declare double @fabs(double) nobuiltin", correct=X86),
    absolute("no-builtins", FABS, attributes='"no-builtins"', incorrect=X86),
    absolute("no-builtins and builtin", f"{FABS} builtin", attributes='"no-builtins"', unknown=X86),
    absolute("no-builtin-fabs", FABS, attributes='"no-builtin-fabs"', incorrect=X86),
    absolute("no-builtin-fabsf", FABS, attributes='"no-builtin-fabsf"', correct=X86),
    absolute(
        "in a callee",
        "double @helper(double %x)",
        incorrect=X86,
        prelude="declare double @fabs(double)\n"
        + define("helper", f"%r = call {FABS}", "double (double %x)", '"no-builtins"'),
    ),
    absolute("variadic", "double (...) @fabs(double %x)", prelude="declare double @fabs(...)", unknown=X86),
    absolute("fastcc", f"fastcc {FABS}", incorrect=["", X86]),
    absolute("fastcc declaration", FABS, prelude="declare fastcc double @fabs(double)", unknown=X86),
    absolute("vfp", f"arm_aapcs_vfpcc {FABS}", correct=[HARD, "thumbv7-pc-windows-msvc"], unknown=SOFT),
    absolute("vfp call", f"arm_aapcs_vfpcc {FABS}", prelude="declare double @fabs(double)", unknown=HARD),
    absolute("win64", f"win64cc {FABS}", correct=MSVC, incorrect=X86),
    *(
        cases(
            name,
            "<4 x float> (<4 x float> %x)",
            "%r = call <4 x float> @llvm.sin(<4 x float> %x)",
            f"%r = call <4 x float> @{name}(<4 x float> %x) nounwind willreturn memory(none)",
            **{expected: X86},
        )
        for expected, names in {
            "allowed": "_ZGVbN4v_sinf __svml_sinf4 vsinf armpl_vsinq_f32 __sinf4 amd_vrs4_sinf _simd_sin_f4",
            "unknown": "Sleef_sinfx_u10rvvm2",  # it takes scalable vectors
            "incorrect": "my_sinf vsing",
        }.items()
        for name in names.split()
    ),
    cases(
        "declared variant",
        "float (<2 x float> %x)",
        "%a = extractelement <2 x float> %x, i32 0; %r = call float @g(float %a)",
        "%v = call <2 x float> @g2(<2 x float> %x); %r = extractelement <2 x float> %v, i32 0",
        unknown=X86,
        prelude='declare float @g(float) "vector-function-abi-variant"="_ZGV_LLVM_N2v_g(g2)"',
    ),
]
ERRNO = [
    cases("domain", "i32 ()", errno_after(LOG), stored_errno(33), correct=["", X86, ARM64], incorrect=[MUSL, BARE]),
    *(
        cases(f"{function} {code}", "i32 ()", errno_after(LOG, function), stored_errno(code, function), **triples)
        for function, code, triples in [
            ("__error", 0, {"incorrect": [MAC, FREEBSD]}),
            ("__error", 33, {"incorrect": MAC}),
            ("_errno", 33, {"correct": [MSVC, MINGW]}),
            ("_errno", 0, {"incorrect": MSVC}),
            ("__errno", 0, {"incorrect": [NETBSD, ANDROID, NEWLIB]}),
        ]
    ),
    cases(
        "no error",
        "i32 ()",
        errno_after("call double @log(double 1.0)", "__error"),
        stored_errno(0, "__error"),
        correct=MAC,
    ),
    cases(
        "underflow to zero", "i32 ()", errno_after("call double @exp(double -1000.0)"), stored_errno(0), incorrect=X86
    ),
    cases(
        "underflow assumed", "i32 ()", errno_after("call double @exp(double -1000.0)"), stored_errno(34), incorrect=X86
    ),
    cases(
        "ldexp to zero",
        "i32 ()",
        errno_after("call double @ldexp(double 1.0, i32 -3000)"),
        stored_errno(0),
        incorrect=X86,
    ),
    cases(
        "finite form",
        "double (double %x)",
        "%r = call double @log(double %x)",
        "%r = call double @__log_finite(double %x)",
        incorrect=X86,
    ),
    cases(
        "remquo",
        "i32 ()",
        errno_after("%p = alloca i32; call double @remquo(double 1.0, double 0.0, ptr %p)"),
        stored_errno(33),
        incorrect=X86,
    ),
    *(
        strict(
            f"{call} {code}",
            "i32 ()",
            errno_after(f"{TO_ZERO}; call double @{call}"),
            f"{TO_ZERO}; call double @{call}; {stored_errno(code)}",
            incorrect=X86,
        )
        for call in (
            f"exp({HUGE})",
            f"ldexp({HUGE}, i32 9)",
            f"pow({HUGE}, double 3.0)",
            f"fdim({HUGE}, double -1.0e308)",
        )
        for code in (0, 34)
    ),
]


def overflow_after(call, mode):
    start = f"call i32 @feclearexcept(i32 61); call void @llvm.set.rounding(i32 {mode})"
    return f"{start}; {call}; %r = call i32 @fetestexcept(i32 8)"


RESULTS = [
    cases(
        "Darwin's own",
        "double ()",
        "%r = call double @__sinpi(double 0.0)",
        "ret double 0.0",
        correct=["", MAC],
        unknown=X86,
    ),
    cases(
        "no such finite form", "double ()", "%r = call double @__fabs_finite(double 0.0)", "ret double 0.0", unknown=X86
    ),
    cases(
        "ilogb of zero", "i32 ()", "%r = call i32 @ilogb(double 0.0) memory(none)", "ret i32 -2147483648", unknown=X86
    ),
    *(
        cases(f"{call} reports", "i32 ()", errno_after(f"call {call}"), stored_errno(0), correct=X86, incorrect=MUSL)
        for call in ("double @logb(double 0.0)", "i64 @lrint(double 1.0e300)", f"double @fma({HUGE}, {HUGE}, {HUGE})")
    ),
    strict(
        "lround",
        "i64 ()",
        "%r = call i64 @lround(double 1.5)",
        "call i32 @feraiseexcept(i32 32); ret i64 2",
        incorrect=X86,
    ),
    strict(
        "square",
        "float (float noundef %x)",
        f"%r = {constrained('powi', 'float', 'float %x, i32 2')}",
        "%r = [fmul float %x, %x]",
        correct=X86,
    ),
    *(
        strict(
            f"{call} in {mode} raises {raised}",
            "i32 ()",
            body := overflow_after(f"call double @{call}", mode),
            f"{body}; ret i32 {raised}",
            **{right if raised else "incorrect": X86},
        )
        for call, mode, right in [
            (f"exp({HUGE})", 0, "allowed"),
            (f"cosh({HUGE})", 3, "allowed"),
            ("sinh(double -1.0e308)", 2, "allowed"),
            (f"pow({HUGE}, double 3.0)", 0, "allowed"),
            (f"hypot({HUGE}, double 1.7e308)", 3, "allowed"),
            (f"scalbn({HUGE}, i32 9)", 0, "correct"),
        ]
        for raised in (0, 8)
    ),
    strict(
        "any huge argument",
        "i32 (double %x)",
        body := overflow_after("%y = call double @exp(double %x)", 0),
        f"{body}; ret i32 0",
        incorrect=X86,
    ),
    cases(
        "quotient",
        "i32 (double %x, double %y)",
        "%p = alloca i32; call double @remquo(double %x, double %y, ptr %p) memory(argmem: write); "
        "%r = load i32, ptr %p",
        "ret i32 poison",
        incorrect=X86,
    ),
    cases(
        "nnan stores",
        "void (ptr %p)",
        "call nnan double @modf(double 0x7FF8000000000000, ptr %p); ret void",
        "store double 1.0, ptr %p; ret void",
        incorrect=X86,
    ),
    cases(
        "nnan returns",
        "double ()",
        "%p = alloca double; %r = call nnan double @modf(double 0x7FF8000000000000, ptr %p)",
        "ret double 1.0",
        correct=X86,
    ),
    strict(
        "tininess",
        "void ()",
        "call void @llvm.set.rounding(i32 1); [fmul float 0x3810000020000000, 0x3FEFFFFFC0000000]; ret void",
        "call void @llvm.set.rounding(i32 1); [fdiv float 1.0, 3.0]; ret void",
        correct=[X86, RISCV],
        incorrect=ARM64,
        unknown="powerpc64le-unknown-linux-gnu",
    ),
]


def sets_downward(code, **triples):
    source = f"call i32 @fesetround(i32 {code}); ret void"
    return strict(f"downward is {code}", "void ()", source, "call void @llvm.set.rounding(i32 3); ret void", **triples)


def saved_in(size, between="call void @g()", functions=("fegetenv", "fesetenv")):
    save, restore = functions
    return f"%p = alloca [{size} x i8]; call i32 @{save}(ptr %p); {between}; call i32 @{restore}(ptr %p); ret void"


def keeps_byte(function, place, **triples):
    body = f"%q = getelementptr i8, ptr %p, i32 {place}; store i8 7, ptr %q; call i32 @{function}; %r = load i8, ptr %q"
    return strict(f"{function} keeps {place}", "i8 (ptr %p)", body, f"{body}; ret i8 7", **triples)


def through_copy(size):
    return saved_in(32).replace(
        "call i32 @fesetenv(ptr %p)",
        f"%q = alloca [32 x i8]; call void @llvm.memcpy(ptr %q, ptr %p, i64 {size}, i1 false); "
        "call i32 @fesetenv(ptr %q)",
    )


MODES, RESET = ("fegetmode", "fesetmode"), "call void @llvm.reset.fpenv(); ret void"
UNMASKED = "call i32 @fesetenv(ptr inttoptr (i64 -2 to ptr)); ret void"
ENABLE = "%r = call i32 @feenableexcept(i32 16)"
CLEAR = "call i32 @feclearexcept(i32 {}); ret void"
TEST_OTHER, CLEAR_OTHER = "%r = call i32 @fetestexcept(i32 2)", "call i32 @feclearexcept(i32 2)"


def snapshot(kind, width, **triples):
    save = f"%e = call i{width} @llvm.get.{kind}.i{width}()"
    source = f"{save}; {TO_ZERO}; call void @llvm.set.{kind}.i{width}(i{width} %e); ret void"
    return strict(f"{kind} of {width} bits", "void ()", source, "ret void", **triples)


def regrouped_in_mode(mode, **triples):
    body = "call void @llvm.set.rounding(i32 {}); %a = [fadd float %x, {} | reassoc ignore]; "
    body += "%r = [fadd float %a, {} | reassoc ignore]; call void @llvm.set.rounding(i32 1)"
    sides = body.format(2, "%y", "1.0"), body.format(mode, "1.0", "%y")
    return strict(f"regrouped in mode {mode}", "float (float %x, float %y)", *sides, **triples)


FENV = [
    strict("other flag cleared", "void ()", CLEAR.format(2), "ret void", correct=X86, unknown=[MUSL, FREEBSD]),
    strict("other flag left out", "void ()", CLEAR.format(63), CLEAR.format(61), correct=X86, unknown=MUSL),
    strict("all flags cleared", "void ()", CLEAR.format(63), CLEAR.format(127), correct=MUSL),
    strict("one flag left out", "void ()", CLEAR.format(63), CLEAR.format(31), incorrect=MUSL),
    strict("other flag raised", "void ()", "ret void", "call i32 @feraiseexcept(i32 2); ret void", unknown=MUSL),
    strict("other flag read", "i32 ()", f"{CLEAR_OTHER}; {TEST_OTHER}", f"{TEST_OTHER}; {CLEAR_OTHER}", unknown=MUSL),
    snapshot("fpenv", 32, correct=["", HARD, RISCV], unknown=[X86, ARM64]),
    snapshot("fpenv", 256, correct=[X86, I686]),
    snapshot("fpmode", 32, correct=ARM64, unknown=X86),
    regrouped_in_mode(2, allowed=X86),
    regrouped_in_mode(3, unknown=X86),
    sets_downward(
        0x400, correct=["", X86, MUSL, FREEBSD, "x86_64-linux-gnu"], incorrect=[MSVC, ARM64], unknown=[MINGW, BARE]
    ),
    sets_downward(0x800000, correct=[ARM64, MAC, HARD], incorrect=[NETBSD, ANDROID], unknown=[SOFT, NEWLIB, "aarch64"]),
    sets_downward(2, correct=[NETBSD, ANDROID, RISCV], incorrect=[S390, MAC]),
    sets_downward(0x100, correct=MSVC, incorrect="loongarch64-unknown-linux-gnu"),
    strict(
        "ties away",
        "void ()",
        "call i32 @fesetround(i32 4); ret void",
        "call void @llvm.set.rounding(i32 4); ret void",
        incorrect=[X86, RISCV],
    ),
    strict("no such mode", "void ()", "call i32 @fesetround(i32 4); ret void", "ret void", correct=[X86, RISCV]),
    strict(
        "mode restored",
        "void ()",
        "%m = call i32 @fegetround(); call void @llvm.set.rounding(i32 2); call i32 @fesetround(i32 %m); ret void",
        "ret void",
        correct=[X86, MAC],
    ),
    strict(
        "failure is one",
        "i32 ()",
        "%r = call i32 @fesetround(i32 77)",
        "ret i32 1",
        correct=X86,
        incorrect=[MUSL, RISCV],
    ),
    strict(
        "failure is nonzero",
        "i1 ()",
        "%c = call i32 @fesetround(i32 77); %r = icmp ne i32 %c, 0",
        "ret i1 true",
        correct=MUSL,
    ),
    cases(
        "soft float",
        "i32 ()",
        "%r = call i32 @fesetround(i32 0)",
        "call void @llvm.set.rounding(i32 1); ret i32 0",
        'strictfp "use-soft-float"="true"',
        unknown=X86,
    ),
    strict(
        "enabling works",
        "i1 ()",
        f"{ENABLE}; %c = icmp eq i32 %r, -1; ret i1 %c",
        f"{ENABLE}; ret i1 false",
        correct=[X86, S390, FREEBSD],
        incorrect=[ARM64, RISCV],
        unknown=[MUSL, MAC],
    ),
    strict("enabling fails", "i32 ()", ENABLE, "ret i32 -1", correct=RISCV, incorrect=[X86, ARM64]),
    strict(
        "raising",
        "i32 ()",
        body := "call i32 @feclearexcept(i32 63); call i32 @feraiseexcept(i32 8); %r = call i32 @fetestexcept(i32 48)",
        f"{body}; ret i32 0",
        correct=X86,
        incorrect=[ARM64, MUSL],
    ),
    strict(
        "subnormal flag",
        "i32 ()",
        "%r = call i32 @fetestexcept(i32 2)",
        "call i32 @fetestexcept(i32 2); ret i32 0",
        correct=X86,
        unknown=[MUSL, FREEBSD],
    ),
    strict(
        "flags read alike",
        "i32 ()",
        "%r = call i32 @fetestexcept(i32 63)",
        "%a = call i32 @fetestexcept(i32 63); %r = and i32 %a, 63",
        correct=MUSL,
    ),
    strict(
        "holding masks traps",
        "void (ptr %p, float %x)",
        body := "call i32 @feholdexcept(ptr %p); [fdiv float %x, 3.0 | maytrap]; ret void",
        body.replace("3.0 | maytrap", "3.0"),
        correct=[X86, MUSL],
    ),
    *(
        strict(f"saved in {size}", "void ()", saved_in(32), saved_in(size), **triples)
        for size, triples in [
            (28, {"correct": I686, "incorrect": [X86, X32, MUSL]}),
            (8, {"correct": [ARM64, MSVC], "incorrect": [MAC, S390]}),
            (4, {"correct": [RISCV, HARD], "incorrect": ARM64}),
        ]
    ),
    strict(
        "modes in 4",
        "void ()",
        saved_in(8, functions=MODES),
        saved_in(4, functions=MODES),
        correct=ARM64,
        incorrect=X86,
    ),
    strict(
        "restored", "void ()", saved_in(32, "call void @llvm.set.rounding(i32 2)"), "ret void", correct=[X86, MAC, MSVC]
    ),
    strict("whole copy", "void ()", saved_in(32), through_copy(32), correct=[X86, ARM64]),
    strict("partial copy", "void ()", saved_in(32), through_copy(8), correct=ARM64, unknown=[X86, MAC]),
    strict(
        "edited",
        "void ()",
        saved_in(32),
        saved_in(32, "call void @g(); %q = getelementptr i8, ptr %p, i64 29; store i8 0, ptr %q"),
        unknown=X86,
        correct=I686,
    ),
    strict(
        "other slot",
        "void (ptr %p, ptr %q)",
        "call i32 @fesetenv(ptr %p); ret void",
        "call i32 @fesetenv(ptr %q); ret void",
        incorrect=[X86, MAC],
    ),
    keeps_byte("fegetenv(ptr %p)", 31, incorrect=X86, correct=I686),
    keeps_byte("fegetenv(ptr %p)", 32, correct=X86),
    keeps_byte("fegetexceptflag(ptr %p, i32 1)", 3, correct=[X86, MAC], incorrect=[ARM64, MSVC]),
    keeps_byte("fegetexceptflag(ptr %p, i32 1)", 7, correct=ARM64, incorrect="aarch64-unknown-freebsd"),
    strict(
        "default address",
        "void ()",
        RESET,
        "call i32 @fesetenv(ptr inttoptr (i64 -1 to ptr)); ret void",
        correct=[X86, MUSL],
        unknown=[MAC, FREEBSD],  # it is an address like any other there
    ),
    strict(
        "default variable",
        "void ()",
        "call i32 @fesetenv(ptr @_FE_DFL_ENV); ret void",
        RESET,
        "@_FE_DFL_ENV = external constant [32 x i8]",
        correct=MAC,
        incorrect=X86,
    ),
    strict(
        "default chosen",
        "void (i1 %c, ptr %p)",
        "%q = select i1 %c, ptr inttoptr (i64 -1 to ptr), ptr %p; call i32 @fesetenv(ptr %q); ret void",
        "call i32 @fesetenv(ptr %p); ret void",
        incorrect=X86,
    ),
    strict(
        "traps enabled",
        "void ()",
        UNMASKED,
        RESET.replace("ret ", "call i32 @feenableexcept(i32 61); ret "),
        correct=X86,
    ),
]

test_the_verdict_is_that_of_the_triple = table(
    *TYPES, *BUILT_IN, *ERRNO, *RESULTS, *FENV, ways=["default"], poison_inputs=False, advice=False
)


def test_enabling_every_trap_is_not_undefined():
    assert not check(module(X86, "void ()", UNMASKED, RESET, "strictfp"), poison_inputs=False).verdict.is_right
