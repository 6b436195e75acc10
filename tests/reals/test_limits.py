"""Where a licence ends: what a tolerance or a guard must not hide, and what a counterexample must survive."""

from case import case, table, twins
from reals.prefix import module
from reals.prefix import table as rows

FPMATH = "!0 = !{float 2.5}\n!1 = !{float 1.0}\n!2 = !{float 16777216.0}\n"
LIBRARY = "declare float @fdimf(float, float)\ndeclare float @powf(float, float)\ndeclare float @cbrtf(float)\n"
ONE, TWO = "float (float %x)", "float (float %x, float %y)"
ALMOST = "fmul float %s, 0x3FEFFFFFE0000000"


def expressions(text):
    return [
        case(module(source, target, flags), expect, name=f"{flags}: {source} to {target}")
        for expect, flags, source, target in rows(text)
    ]


test_a_constant_is_not_altered = table(
    expressions("""
    allowed | reassoc | * pow x 1.7 pow y 1.7 | pow * x y 1.7
    unproved | reassoc | * pow x 1.7 pow y 1.7 | pow * x y 1.7000002
    unproved | reassoc | * * pow x 2.0000002 y z | * * * x x z y
    unproved | reassoc | pow x 0.50000006 | sqrt x
    unproved | reassoc | pow x 0.3333334 | cbrt x
    unproved | reassoc | pow 2.0000002 x | exp2 x
    unrefuted | reassoc nsz | * * x 1e-30 1e-30 | * x 0
    incorrect | reassoc nsz | * * x 1e-3 1e-3 | * x 0
    unrefuted | reassoc nsz | + + - -2 x -16777215 1 | + neg x -16777215
    unrefuted | reassoc nsz | + x + +{} x x x | + * x 2 +{} x x
    unrefuted | reassoc nsz | - -0.25 - -{} x x x | + + x -0.25 neg -{} x x
    allowed | reassoc nsz | + x ldexp x int 24 | * x 16777216
    unproved | reassoc nsz | + x ldexp x int 24 | * x 16777220
    unproved | reassoc nsz | + x ldexp x int 23 | * x 8388608
    unproved | reassoc nsz | + y ldexp x int 30 | + y * x 1073741760
    unproved | reassoc nsz | + z + y ldexp x int 30 | + y + z * x 1073741760
    allowed | reassoc | * sqrt * x 3 sqrt y | sqrt * * x y 3
    unproved | reassoc | * sqrt * x 3 sqrt y | sqrt * * x y 3.0000002
    unproved | reassoc | * sqrt * x 3 sqrt y | sqrt / * x y 0.3333334
    unproved | reassoc | * * sqrt * x 3 sqrt * y 7 z | * * sqrt * x 6.0000005 sqrt * y 3.5 z
    unproved | reassoc | * sqrt x sqrt y | sqrt * * x y 1.0000001
    unproved | reassoc | + + log * x 3 y z | + log * x 3.0000002 + y z
    allowed | reassoc | + * * x 1.2 2.3 * y 0.7 | + * x 2.76 * y 0.7
    unproved | reassoc | + * * x 1.2 2.3 * y 0.7 | + * x 2.76 * y 0.70000005
    unproved | reassoc | + * * x 1.2 2.3 * y 0.7 | + * x 2.76 * * y 2 0.35000002
    allowed | reassoc | - - y * x 3.1415925 * x 1.5e-7 | - y * x 3.1415927
    unproved | reassoc | - - y * x 3.1415925 * x 1.5e-9 | - y * x 3.1415927
    unproved | reassoc | - - * z 1.5e-7 * x 3.1415925 y | - - * z 1.5e-7 y * x 3.1415927
    unproved | reassoc | + + * x 0.3 * y 0.7 z | + / x 3.333333 + * y 0.7 z
    """)
)

_SQUARED = "%a = fmul float %x, %x; %p = fmul float %a, %a; "
_PRODUCT = "%a = fmul reassoc float %x, %y; "
_UNLESS_INFINITE = "%k = fcmp oeq float {}, 0x7FF0000000000000; %r = select i1 %k, float {}, float {}"
test_a_guard_that_is_met_must_be_exact = table(
    twins(
        "powi",
        ONE,
        "%r = call float @llvm.powi.f32.i32(float %x, i32 4)",
        unproved=_SQUARED + _UNLESS_INFINITE.format("%x", "1.0", "%p"),
    ),
    twins(
        "overflow",
        TWO,
        _PRODUCT + "%b = call reassoc float @llvm.sqrt.f32(float %a); %r = fmul reassoc float %b, %b",
        allowed=_PRODUCT + _UNLESS_INFINITE.format("%a", "0x7FF0000000000000", "%a"),
        unproved=_PRODUCT + _UNLESS_INFINITE.format("%a", "7.0", "%a"),
    ),
)

_THIRD = "%a = fdiv float %x, 3.0, !fpmath !0; "
test_fpmath_on_any_instruction = table(
    *(
        twins(
            operation,
            "float (float %x, float %y, i32 %n, half %h)",
            f"%r = {operation}, !fpmath !0",
            unrefuted=f"%s = {operation}; %r = {ALMOST}",
            incorrect=f"%s = {operation}; %r = fmul float %s, 1.5",
        )
        for operation in (
            "fadd float %x, %x",
            "fadd float 1.0, 2.0",
            "fdiv float %x, 2.0",
            "frem float %x, %y",
            "fneg float %x",
            "sitofp i32 %n to float",
            "fpext half %h to float",
        )
    ),
    twins("huge", ONE, "%r = fdiv float %x, 3.0, !fpmath !2", unrefuted="%r = fmul float %x, 0.125"),
    twins(
        "in a row",
        "half (half %x)",
        "%a = fdiv half %x, 3.0, !fpmath !1; %r = fmul half %a, 1.0, !fpmath !0",
        unrefuted="%r = fmul half %x, 0xH3557",
    ),
    twins(
        "repeated",
        ONE,
        _THIRD + "%r = fsub float %a, %a",
        unknown=_THIRD + "%b = fdiv float %x, 3.0, !fpmath !0; %r = fsub float %a, %b",
        incorrect=_THIRD + "%r = fadd float %a, %a",
    ),
    module=FPMATH,
)

test_identities_and_estimates_that_the_algebra_lacks = table(
    expressions("""
    unrefuted | fast | floor + x 1 | + floor x 1
    incorrect | fast | floor x | ceil x
    unrefuted | fast | + asin x acos x | 1.57079632679
    unrefuted | afn | / x 2 | * x 0.49999997
    unrefuted | afn | sqrt 4 | 2.0000002
    unrefuted | afn | - sin x x | - * sin x 0.9999 x
    incorrect | fast | exp / x y | exp * x y
    unrefuted | | powi 1.1 int 7 | 1.9487175
    """),
    twins(
        "fdim",
        TWO,
        "%a = call fast float @fdimf(float %x, float %y); %r = fadd fast float %a, %y",
        LIBRARY,
        unrefuted="%r = call fast float @llvm.maxnum.f32(float %x, float %y)",
    ),
    twins(
        "frem",
        TWO,
        "%r = frem fast float %x, %y",
        unrefuted="%q = fdiv float %x, %y; %t = call float @llvm.trunc.f32(float %q); %p = fmul float %t, %y; "
        "%r = fsub float %x, %p",
        incorrect="ret float %x",
    ),
    twins(
        "modf",
        ONE,
        "%m = call afn {float, float} @llvm.modf.f32(float %x); %r = extractvalue {float, float} %m, 0",
        unrefuted=f"%t = call float @llvm.trunc.f32(float %x); %s = fsub float %x, %t; %r = {ALMOST}",
    ),
    twins(
        "comparison",
        "i1 (float %x)",
        "%a = fadd float %x, 1.0; %r = fcmp reassoc olt float %a, 3.0",
        unknown="%r = fcmp reassoc olt float %x, 2.0",
    ),
    twins(
        "bits",
        TWO,
        "%a = fadd fast float %x, %y; %i = bitcast float %a to i32; %c = bitcast i32 %i to float; "
        "%n = fneg float %c; %r = fadd fast float %n, %y",
        unrefuted="%r = fneg float %x",
    ),
    twins(
        "contracted",
        "double (double %x)",
        "%a = fptrunc contract double %x to float; %r = fpext contract float %a to double",
        unknown="ret double %x",
    ),
    *(
        twins(
            f"errno, {flags}",
            ONE,
            f"%r = call {flags} float @powf(float %x, float 0x3FD5555560000000)",
            LIBRARY,
            unknown="%r = call float @cbrtf(float %x)",
        )
        for flags in ("fast", "afn nsz")
    ),
)

_CANCELLED = "%a = fadd reassoc nsz float %x, -1.5; %b = fsub reassoc nsz float %x, %a; "

test_what_cancels_is_not_held_against_the_target = table(
    twins(
        "converted",
        "i16 (float %x)",
        _CANCELLED + "%r = fptosi float %b to i16",
        unrefuted="ret i16 1",
        incorrect="ret i16 2",
    ),
    twins(
        "undef",
        TWO,
        "%u = fadd float %x, undef; %a = fadd reassoc nsz float %y, %u; %r = fsub reassoc nsz float %a, %u",
        unrefuted="ret float %y",
    ),
    twins("compared", "i1 (float %x)", _CANCELLED + "%r = fcmp ogt float %b, 1.0", unrefuted="ret i1 true"),
    *(
        twins(
            f"a NaN, {flags}",
            TWO,
            f"%n = fadd float %y, 0x7FF8000000000000; %a = fsub {flags} float %x, %n; %r = fadd {flags} float %a, %n",
            **{verdict: "ret float %x"},
        )
        for flags, verdict in (("reassoc nsz", "unrefuted"), ("nsz", "incorrect"))
    ),
)
