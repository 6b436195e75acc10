"""Calls of the C library: which names LLVM knows, and what a strict call does to its caller's attributes."""

import pytest
from case import table, twins

from llfp.semantics.library.recognition import is_known_to_llvm

STRICT = "double (double %x) strictfp"
ONLY_ERRNO = f"{STRICT} memory(errnomem: write) =>"
SQRT = "%r = call double @sqrt(double %x) strictfp"
CONSTRAINED = (
    "%r = call double @llvm.experimental.constrained.sqrt.f64"
    '(double %x, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp'
)

test_where_flags_are_kept = table(
    twins("declared as LLVM does", STRICT, SQRT, "declare double @sqrt(double) memory(errnomem: write)",
          correct=ONLY_ERRNO),
    twins("declared bare", STRICT, SQRT, "declare double @sqrt(double)", incorrect=ONLY_ERRNO),
    twins("constrained", STRICT, CONSTRAINED, incorrect=ONLY_ERRNO),
    twins("still raised", STRICT, f"{SQRT}; ret double %x", "declare double @sqrt(double) memory(none)",
          incorrect="ret double %x"),
)  # fmt: skip


@pytest.mark.parametrize("name", ["ceil", "ceill", "erf", "erff", "modf", "fmodf", "floorf128"])
def test_a_name_may_end_as_a_suffix_does(name):
    assert is_known_to_llvm(name)
    assert not is_known_to_llvm(name + "fl")
