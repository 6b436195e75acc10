"""The licences that `-ffast-math` grants, and how to withdraw each on clang's command line."""

from collections.abc import Iterable
from typing import NamedTuple

from llfp.ir.model import FAST_MATH_FLAGS


class Licence(NamedTuple):
    meaning: str
    withdraw: tuple[str, ...]
    """Options that withdraw it from a whole file."""
    flags: tuple[str, ...]
    """The fast-math flags under which it is reported."""


FTZ, COMPLEX, ERRNO, OTHER = "ftz", "complex-range", "errno", "other"
FAST_MACRO, FINITE_MACRO = "__FAST_MATH__", "__FINITE_MATH_ONLY__"

VALUE_FLAGS = frozenset({"nnan", "ninf"})
UNSAFE_MATH_FLAGS = FAST_MATH_FLAGS - VALUE_FLAGS
"""What `-funsafe-math-optimizations` puts on an instruction."""
INSTRUCTION_LICENCES = FAST_MATH_FLAGS | {COMPLEX, ERRNO}
MACROS = frozenset({FAST_MACRO, FINITE_MACRO})

LICENCES = {
    FTZ: Licence("subnormal numbers may be flushed to zero", ("-mno-daz-ftz",), (FTZ,)),
    COMPLEX: Licence(
        "complex products and quotients may use the textbook formulas",
        ("-fno-cx-limited-range", "-Wno-overriding-complex-range"),
        (COMPLEX,),
    ),
    "reassoc": Licence("sums and products may be regrouped", ("-fno-associative-math",), ("reassoc",)),
    "arcp": Licence("a division may become a product with the reciprocal", ("-fno-reciprocal-math",), ("arcp",)),
    "contract": Licence(
        "a product and a sum may be fused, with one rounding",
        ("-ffp-contract=off", "-Wno-overriding-option"),
        ("contract",),
    ),
    "afn": Licence("library functions may be approximated", ("-fno-approx-func",), ("afn",)),
    "nsz": Licence("the sign of a zero may be ignored", ("-fsigned-zeros",), ("nsz",)),
    "nnan": Licence("no value is a NaN", ("-fhonor-nans",), ("nnan",)),
    "ninf": Licence("no value is infinite", ("-fhonor-infinities",), ("ninf",)),
    ERRNO: Licence("library functions need not set errno", ("-fmath-errno",), ()),
    # -fno-finite-math-only, which withdraws nnan and ninf, also unsets both macros.
    FAST_MACRO: Licence("the macro __FAST_MATH__ is defined", (f"-U{FAST_MACRO}",), ("nnan", "ninf")),
    FINITE_MACRO: Licence(
        "the macro __FINITE_MATH_ONLY__ is 1", (f"-U{FINITE_MACRO}", f"-D{FINITE_MACRO}=0"), ("nnan", "ninf")
    ),
    OTHER: Licence("an effect of the fast options that no flag in the IR accounts for", ("-fno-fast-math",), ()),
}
"""Where withdrawing either of two licences repairs a test, the earlier one is blamed."""

FRONT_END = (COMPLEX, ERRNO, FAST_MACRO, FINITE_MACRO)
"""The licences that clang has used up before there is any IR."""

BASELINE = ("-fno-finite-math-only", "-mno-daz-ftz")

_FAST_OPTIONS = frozenset(
    {
        *("-ffast-math", "-funsafe-math-optimizations", "-ffinite-math-only", "-fassociative-math"),
        *("-fno-honor-nans", "-fno-honor-infinities", "-fno-signed-zeros", "-freciprocal-math", "-fapprox-func"),
        *("-fno-math-errno", "-fcx-limited-range", "-fcx-fortran-rules", "-mdaz-ftz", "-mrecip"),
    }
)
_FAST_PREFIXES = (
    *("-ffp-contract=fast", "-ffp-model=fast", "-ffp-model=aggressive", "-fdenormal-fp-math=p", "-mrecip="),
    *("-fcomplex-arithmetic=basic", "-fcomplex-arithmetic=improved", "-fcomplex-arithmetic=promoted"),
)


def without_fast_math(options: Iterable[str]) -> list[str]:
    """A command line with every option removed that relaxes IEEE arithmetic."""
    return [
        "-O3" if option == "-Ofast" else option
        for option in options
        if option not in _FAST_OPTIONS and not option.startswith(_FAST_PREFIXES)
    ]


def withdrawing(licences: Iterable[str]) -> list[str]:
    """The options that withdraw these licences, in a fixed order."""
    wanted = set(licences)
    return [option for name, licence in LICENCES.items() if name in wanted for option in licence.withdraw]
