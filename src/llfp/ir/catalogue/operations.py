"""One row for each operation that is called: its forms as an intrinsic and in the C library, and its traits.

An intrinsic's signature is the result and then the parameters. Each letter stands for one type throughout:

    F G  float or vector of floats      I J  integer or vector of integers      B  i1 in the shape of the others
    V    vector of floats               W    vector of integers                 e  element of that vector
    n    scalar integer                 p q  pointer                            {..}  struct
    f    scalar float                   A Y Z  vectors of one element type      M  vector of i1
    k    integer, or vector of integers in the shape of the others              T  any value
    P    pointer or vector of pointers  R X C D  metadata: rounding mode, exception behaviour, predicates

F, G, I, J, B, P and M have one shape, and beside M so have A, V and W. A `#` marks an argument that must be a
constant, and `|` parts two forms.

A C signature is `result:parameters`, after the function's name if that is not the operation's. Its letters are
f float, i int, l long, L long long, p pointer, v void, and c two floats, however the ABI bundles them.
"""

from enum import Flag, auto
from typing import NamedTuple


class Trait(Flag):
    NONE = 0
    FLOAT = auto()
    """It computes with floats, and has no effect but on the exception flags and what C says of its function."""
    ROUNDS = auto()
    """Its result may depend on the rounding mode."""
    BITWISE = auto()
    """It neither rounds, flushes, raises nor changes a NaN."""
    CLASSIFIES = auto()
    TO_INTEGRAL = auto()
    EXTREMUM = auto()
    ERRNO = auto()
    """Its C function is pure but for `errno`, so that `-fno-math-errno` changes its calls."""
    ENVIRONMENT = auto()
    """It reads or changes the modes, flags or traps."""
    PURE = auto()
    """It has no effect, and does not depend on the environment."""
    ACCESSES = auto()
    """It writes through its first pointer and reads through any other."""
    MOVES = auto()
    """Each lane of its result is a lane of an operand or of memory, or poison."""


class Row(NamedTuple):
    traits: Trait
    intrinsic: str = ""
    constrained: str = ""
    c: str = ""


def _each(pattern: str, names: str) -> str:
    return " ".join(map(pattern.format, names.split()))


_EXACT, _ROUNDS, _BITWISE = Trait.FLOAT, Trait.FLOAT | Trait.ROUNDS, Trait.FLOAT | Trait.BITWISE
_LIBM, _EXTREMUM, _CLASSIFIES = _ROUNDS | Trait.ERRNO, _EXACT | Trait.EXTREMUM, _BITWISE | Trait.CLASSIFIES

_MOVES, _FACTORS = Trait.MOVES, range(2, 9)
_INTEGER_REDUCTIONS, _FLOAT_EXTREMA = "add mul and or xor smin smax umin umax", "fmin fmax fminimum fmaximum"

_PREDICATED = {
    "add sub mul sdiv udiv srem urem shl lshr ashr and or xor smin smax umin umax": "I I I",
    "sadd.sat uadd.sat ssub.sat usub.sat": "I I I",
    "ctpop bswap bitreverse": "I I",
    "abs ctlz cttz": "I I i1",
    "fshl fshr": "I I I I",
    "fneg fabs sqrt ceil floor round roundeven roundtozero rint nearbyint": "F F",
    "fadd fsub fmul fdiv frem minnum maxnum minimum maximum copysign": "F F F",
    "fma fmuladd": "F F F F",
    "trunc zext sext": "J I",
    "fptrunc fpext": "G F",
    "fptosi fptoui lrint llrint": "I F",
    "sitofp uitofp": "F I",
    "ptrtoint": "I P",
    "inttoptr": "P I",
    "fcmp": "B F F C",
    "is.fpclass": "B F #i32",
}
PREDICATED = (*" ".join(_PREDICATED).split(), "icmp")
"""The operations on single lanes that have a `vp.` form, which also takes a mask and an explicit vector length."""

_ROWS = {
    # Instructions, in their constrained forms.
    "fadd fsub fmul fdiv": Row(_ROUNDS, constrained="F F F R X"),
    "frem": Row(_LIBM, constrained="F F F R X", c="fmod f:ff"),
    "fptosi fptoui": Row(_EXACT, constrained="I F X"),
    "sitofp uitofp": Row(_ROUNDS, constrained="F I R X"),
    "fptrunc": Row(_ROUNDS, constrained="G F R X"),
    "fpext": Row(_EXACT, constrained="G F X"),
    "fcmp fcmps": Row(_EXACT, constrained="B F F C X"),
    # Mathematical functions.
    "sqrt sin cos tan asin acos atan sinh cosh tanh exp exp2 log log2 log10": Row(_LIBM, "F F", "F F R X", "f:f"),
    "exp10": Row(_LIBM, "F F", c="f:f"),
    "asinh acosh atanh expm1 log1p erfc tgamma lgamma": Row(_LIBM, c="f:f"),
    "cbrt erf sinpi cospi": Row(_ROUNDS, c="f:f"),
    "pow atan2": Row(_LIBM, "F F F", "F F F R X", "f:ff"),
    "hypot remainder fdim": Row(_LIBM, c="f:ff"),
    "nextafter": Row(_EXACT | Trait.ERRNO, c="f:ff"),
    "remquo": Row(_ROUNDS, c="f:ffp"),
    "cabs": Row(_ROUNDS, c="f:c"),
    "powi": Row(_ROUNDS, "F F k", "F F i32 R X"),
    "sincos": Row(_ROUNDS, "{F,F} F", c="v:fpp"),
    "sincospi": Row(_ROUNDS, "{F,F} F", c="v:fpp | sincospi_stret c:f"),
    "fma": Row(_ROUNDS, "F F F F", "F F F F R X", "f:fff"),
    "fmuladd": Row(_ROUNDS, "F F F F", "F F F F R X"),
    "ldexp": Row(_LIBM, "F F I", "F F I R X", "f:fi | scalbn f:fi | scalbln f:fl"),
    "frexp": Row(_EXACT, "{F,I} F", c="f:fp"),
    "modf": Row(_EXACT, "{F,F} F", c="f:fp"),
    "logb": Row(_EXACT | Trait.ERRNO, c="f:f"),
    "ilogb": Row(_EXACT | Trait.ERRNO, c="i:f"),
    "nan": Row(_EXACT, c="f:p"),
    "canonicalize": Row(_EXACT, "F F"),
    "fabs": Row(_BITWISE, "F F", c="f:f"),
    "copysign": Row(_BITWISE, "F F F", c="f:ff"),
    "minnum maxnum": Row(_EXTREMUM, "F F F", "F F F X"),
    "fmin fmax": Row(_EXTREMUM, c="f:ff"),
    "minimum": Row(_EXTREMUM, "F F F", "F F F X", "fminimum f:ff"),
    "maximum": Row(_EXTREMUM, "F F F", "F F F X", "fmaximum f:ff"),
    "minimumnum": Row(_EXTREMUM, "F F F", c="fminimum_num f:ff"),
    "maximumnum": Row(_EXTREMUM, "F F F", c="fmaximum_num f:ff"),
    # Conversions and tests.
    "floor ceil trunc round roundeven": Row(_EXACT | Trait.TO_INTEGRAL, "F F", "F F X", "f:f"),
    "rint nearbyint": Row(_ROUNDS | Trait.TO_INTEGRAL, "F F", "F F R X", "f:f"),
    "lrint": Row(_LIBM, "I F", "I F R X", "l:f"),
    "llrint": Row(_LIBM, "I F", "I F R X", "L:f"),
    "lround": Row(_EXACT | Trait.ERRNO, "I F", "I F X", "l:f"),
    "llround": Row(_EXACT | Trait.ERRNO, "I F", "I F X", "L:f"),
    "fptosi.sat fptoui.sat": Row(_EXACT, "I F"),
    "fptrunc.round": Row(_ROUNDS, "G F R"),
    "convert.to.fp16": Row(Trait.NONE, "i16 F"),
    "convert.from.fp16": Row(Trait.NONE, "F i16"),
    "is.fpclass": Row(_CLASSIFIES, "B F #i32"),
    "isnan issignaling isinf isfinite isnormal issubnormal iszero signbit": Row(_CLASSIFIES, "B F"),
    "fpclassify": Row(_CLASSIFIES, "I I I I I I I F"),
    "s390.tdc": Row(_CLASSIFIES, "i32 f i64"),
    # The floating-point environment.
    "get.rounding flt.rounds": Row(Trait.ENVIRONMENT, "i32"),
    "set.rounding": Row(Trait.ENVIRONMENT, "void i32"),
    "get.fpenv get.fpmode": Row(Trait.ENVIRONMENT, "n"),
    "set.fpenv set.fpmode": Row(Trait.ENVIRONMENT, "void n"),
    "reset.fpenv reset.fpmode": Row(Trait.ENVIRONMENT, "void"),
    "fegetround fegetexcept": Row(Trait.ENVIRONMENT, c="i:"),
    "fesetround feenableexcept fedisableexcept": Row(Trait.ENVIRONMENT, c="i:i"),
    "fetestexcept feclearexcept feraiseexcept fesetexcept": Row(Trait.ENVIRONMENT, c="i:i"),
    "fegetenv fesetenv fegetmode fesetmode feholdexcept feupdateenv": Row(Trait.ENVIRONMENT, c="i:p"),
    "fegetexceptflag fesetexceptflag": Row(Trait.ENVIRONMENT, c="i:pi"),
    # Integers.
    "ctpop bswap bitreverse": Row(Trait.PURE, "I I"),
    "smin smax umin umax sadd.sat uadd.sat ssub.sat usub.sat sshl.sat ushl.sat": Row(Trait.PURE, "I I I"),
    "fshl fshr": Row(Trait.PURE, "I I I I"),
    "abs ctlz cttz": Row(Trait.PURE, "I I #i1"),
    "scmp ucmp": Row(Trait.PURE, "J I I"),
    _each("{}.with.overflow", "sadd uadd ssub usub smul umul"): Row(Trait.PURE, "{I,B} I I"),
    "clmul": Row(Trait.PURE, "I I I"),
    _each("{0}.fix {0}.fix.sat", "smul umul sdiv udiv"): Row(Trait.NONE, "I I I #i32"),
    # Vectors.
    _each("vector.reduce.{}", "fadd fmul"): Row(_ROUNDS, "e e V"),
    _each("vector.reduce.{}", _FLOAT_EXTREMA): Row(_EXACT, "e V"),
    _each("vector.reduce.{}", _INTEGER_REDUCTIONS): Row(Trait.NONE, "e W"),
    "vscale": Row(Trait.NONE, "n"),
    "stepvector": Row(Trait.NONE, "W"),
    "vector.partial.reduce.add vector.partial.reduce.fadd": Row(Trait.NONE, "A A Z"),
    "vector.reverse": Row(_MOVES, "A A"),
    "vector.extract": Row(_MOVES, "A Z #i64"),
    "vector.insert": Row(_MOVES, "A A Z #i64"),
    "vector.splice vector.splice.left vector.splice.right": Row(_MOVES, "A A A #i32"),
    **{f"vector.interleave{n}": Row(_MOVES, "A" + " Z" * n) for n in _FACTORS},
    **{f"vector.deinterleave{n}": Row(_MOVES, "{" + ",".join("Z" * n) + "} A") for n in _FACTORS},
    "experimental.vector.compress": Row(_MOVES, "A A M A"),
    "experimental.vector.extract.last.active": Row(_MOVES, "e A M e"),
    "experimental.vector.match": Row(Trait.NONE, "M A Z M"),
    "experimental.cttz.elts": Row(Trait.NONE, "n W #i1"),
    "experimental.get.vector.length": Row(Trait.NONE, "i32 n #i32 #i1"),
    "get.active.lane.mask": Row(Trait.NONE, "M n n"),
    "loop.dependence.war.mask loop.dependence.raw.mask": Row(Trait.NONE, "M p p #i64"),
    # Vector predication.
    **{_each("vp.{}", names): Row(Trait.NONE, f"{form} M i32") for names, form in _PREDICATED.items()},
    "vp.icmp": Row(Trait.NONE, "B I I D M i32 | B P P D M i32"),
    _each("vp.reduce.{}", f"fadd fmul {_FLOAT_EXTREMA}"): Row(Trait.NONE, "e e V M i32"),
    _each("vp.reduce.{}", _INTEGER_REDUCTIONS): Row(Trait.NONE, "e e W M i32"),
    "vp.cttz.elts": Row(Trait.NONE, "n W i1 M i32"),
    "vp.select vp.merge": Row(_MOVES, "A M A A i32"),
    "experimental.vp.splat": Row(_MOVES, "A e M i32"),
    "experimental.vp.reverse": Row(_MOVES, "A A M i32"),
    "experimental.vp.splice": Row(_MOVES, "A A A #i32 M i32 i32"),
    "vp.load": Row(_MOVES, "A p M i32"),
    "vp.store": Row(Trait.NONE, "void A p M i32"),
    "vp.gather": Row(_MOVES, "A P M i32"),
    "vp.scatter": Row(Trait.NONE, "void A P M i32"),
    "experimental.vp.strided.load": Row(_MOVES, "A p n M i32"),
    "experimental.vp.strided.store": Row(Trait.NONE, "void A p n M i32"),
    # Matrices.
    "matrix.transpose": Row(_MOVES, "A A #i32 #i32"),
    "matrix.multiply": Row(Trait.NONE, "A Y Z #i32 #i32 #i32"),
    "matrix.column.major.load": Row(_MOVES, "A p n #i1 #i32 #i32"),
    "matrix.column.major.store": Row(Trait.NONE, "void A p n #i1 #i32 #i32"),
    # Memory.
    "memcpy memmove memcpy.inline": Row(Trait.ACCESSES, "void p q n #i1"),
    "memset memset.inline": Row(Trait.ACCESSES, "void p i8 n #i1"),
    "lifetime.start lifetime.end": Row(Trait.ACCESSES, "void p | void #i64 p"),
    "masked.load": Row(_MOVES, "A p M A | A p #i32 M A"),
    "masked.store": Row(Trait.NONE, "void A p M | void A p #i32 M"),
    "masked.gather": Row(_MOVES, "A P M A | A P #i32 M A"),
    "masked.scatter": Row(Trait.NONE, "void A P M | void A P #i32 M"),
    "masked.expandload": Row(_MOVES, "A p M A"),
    "masked.compressstore": Row(Trait.NONE, "void A p M"),
    _each("experimental.vector.histogram.{}", "add uadd.sat umax umin"): Row(Trait.NONE, "void P n M"),
    "ptrmask": Row(Trait.NONE, "P P I"),
    "objectsize": Row(Trait.NONE, "n p #i1 #i1 #i1"),
    "launder.invariant.group strip.invariant.group": Row(Trait.NONE, "p p"),
    "invariant.start": Row(Trait.NONE, "p #i64 q"),
    "invariant.end": Row(Trait.NONE, "void p #i64 q"),
    "stacksave": Row(Trait.NONE, "p"),
    "stackrestore": Row(Trait.NONE, "void p"),
    "threadlocal.address": Row(Trait.PURE, "p p"),
    # Hints and traps.
    "assume": Row(Trait.PURE, "void i1"),
    "expect": Row(Trait.PURE, "I I I"),
    "expect.with.probability": Row(Trait.PURE, "I I I double"),
    "arithmetic.fence": Row(Trait.PURE, "F F"),
    "ssa.copy": Row(Trait.PURE, "T T"),
    "annotation": Row(Trait.NONE, "n n q q i32"),
    "ptr.annotation": Row(Trait.NONE, "p p q q i32 q"),
    "var.annotation": Row(Trait.NONE, "void p q q i32 q"),
    "prefetch": Row(Trait.NONE, "void p #i32 #i32 #i32"),
    "experimental.widenable.condition": Row(Trait.NONE, "i1"),
    "experimental.convergence.entry experimental.convergence.anchor": Row(Trait.NONE, "token"),
    "allow.ubsan.check": Row(Trait.NONE, "i1 #i8"),
    "set.loop.iterations": Row(Trait.NONE, "void n"),
    "start.loop.iterations": Row(Trait.NONE, "n n"),
    "test.set.loop.iterations": Row(Trait.NONE, "i1 n"),
    "test.start.loop.iterations": Row(Trait.NONE, "{n,i1} n"),
    "loop.decrement.reg": Row(Trait.NONE, "n n n"),
    "is.constant": Row(Trait.NONE, "i1 T"),
    "trap debugtrap sideeffect donothing": Row(Trait.NONE, "void"),
    "ubsantrap": Row(Trait.NONE, "void #i8"),
}
OPERATIONS = {name: row for names, row in _ROWS.items() for name in names.split()}
"""By an intrinsic's name without prefix and types, or else by the name of the C function for `double`."""


class CFunction(NamedTuple):
    operation: str
    signature: str


C_FUNCTIONS = {
    name.strip() or operation: CFunction(operation, signature)
    for operation, row in OPERATIONS.items()
    for name, _, signature in (each.rpartition(" ") for each in row.c.split(" | ") if each)
}


def operations_with(traits: Trait) -> frozenset[str]:
    """Those that have any of the traits."""
    return frozenset(name for names, row in _ROWS.items() if row.traits & traits for name in names.split())


def intrinsics_with(traits: Trait) -> tuple[str, ...]:
    """Those of them that are plain intrinsics, in the order of the rows."""
    rows = (names for names, row in _ROWS.items() if row.intrinsic and row.traits & traits)
    return tuple(name for names in rows for name in names.split())


def c_functions_with(traits: Trait) -> frozenset[str]:
    """Their names in C, for `double`."""
    found = operations_with(traits)
    return frozenset(name for name, each in C_FUNCTIONS.items() if each.operation in found)


FENV_FUNCTIONS = c_functions_with(Trait.ENVIRONMENT)
