"""Fast-math flags on the intrinsics that only move floats."""

from case import case, table, twins

V = "<2 x float>"
SIGNATURE = f"{V} ({V} %x, <4 x float> %w, ptr %p, <2 x i1> %m)"
REVERSE = f"@llvm.vector.reverse.v2f32({V} %x)"
EXTRACT = "@llvm.vector.extract.v2f32.v4f32(<4 x float> %w, i64 2)"
CALLS = [
    REVERSE,
    EXTRACT,
    f"@llvm.vector.insert.v2f32.v1f32({V} %x, <1 x float> zeroinitializer, i64 1)",
    f"@llvm.masked.load.v2f32.p0(ptr %p, <2 x i1> %m, {V} poison)",
    f"@llvm.ssa.copy.v2f32({V} %x)",
]

test_value_flags = table(
    *(
        twins(f"{call.split('(')[0]} gains {flag}", SIGNATURE, f"%r = call {V} {call}",
              incorrect=f"%r = call {flag} {V} {call}")
        for call in CALLS
        for flag in ("nnan", "ninf", "nsz")
    ),
    twins("used", f"<2 x i1> ({V} %x)", f"%v = call nnan {V} {REVERSE}; %r = fcmp uno {V} %v, %v",
          correct="ret <2 x i1> zeroinitializer"),
    twins("kept", SIGNATURE, f"%r = call nnan nsz {V} {REVERSE}",
          correct=f"%y = select i1 true, {V} %x, {V} poison; %r = call nnan nsz {V} {REVERSE.replace('%x', '%y')}"),
    case(f"define {V} @f(<4 x float> %w) {{ %v = call «nnan|» {V} {EXTRACT};"
         f"%r = select «|nnan» i1 true, {V} %v, {V} %v; ret {V} %r }}", "correct", back="unknown"),
)  # fmt: skip
