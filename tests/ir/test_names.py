"""The names that users give to functions, and types in a module's scope."""

import pytest
from support import function

from llfp.errors import InputError, Span
from llfp.ir import display_name, find_definition, parse, readable_name
from llfp.ir.lookup import aliases, source_name
from llfp.ir.reader.module import parse_type

UMLAUT = r'"gr\C3\B6\C3\9Fe"'
NAMES = ["norm", "_ZN3geo4normEdd", "_Z4halff", "_Z4halfd", UMLAUT]
MODULE = parse("%pair = type { i8, float }\n" + "".join(function(name, "ret float %x") for name in NAMES))


@pytest.mark.parametrize(
    ("symbol", "name", "shown"),
    [
        ("_Z3srcf", "src", "src(float)"),
        ("_ZN3geoL6helperEd", "geo::helper", "geo::helper(double)"),
        ("_ZNK3geo3Vec4normEv", "geo::Vec::norm", "geo::Vec::norm() const"),
        ("_ZSt3maxIdERKT_S2_S2_", "std::max", "std::max<double>(double const&, double const&)"),
        ("_ZN3VecIfE4normEv", "Vec::norm", "Vec<float>::norm()"),
        ("_ZN3VecC2Ev", "Vec::Vec", "Vec::Vec()"),
        ("_Zlt1AS_", "operator<", "operator<(A, A)"),
        ("_Z1fB5cxx11v", "f", "f[abi:cxx11]()"),
        ('"?norm@geo@@YANNN@Z"', "geo::norm", "geo::norm(double, double)"),
        (r'"_Z10gr\C3\B6\C3\9Fe\E9\87\8Fd"', "größe量", "größe量(double)"),
        ("_ZN1r5clamp17h0fd52fac4a46e033E", "r::clamp", "r::clamp"),
        ('"_ZN1r12Vec$LT$T$GT$3new17h666bb89c9fc946f5E"', "r::Vec::new", "r::Vec<T>::new"),
        ("_RNvC1r5clamp", "r::clamp", "r::clamp"),
        ("a__Fi", "a__Fi", "@a__Fi"),
        ("_Zebra", "_Zebra", "@_Zebra"),
    ],
)
def test_source_names(symbol, name, shown):
    assert (source_name(symbol), display_name(symbol)) == (name, shown)
    assert {name, shown.removeprefix("@")} <= aliases(symbol)


@pytest.mark.parametrize("symbol", ["_Z1f" + "P" * 2000 + "i", "?f@@YAX" + "PEA" * 100_000 + "H@Z"], ids=len)
def test_a_name_that_nests_without_end_stays_mangled(symbol):
    assert symbol in display_name(symbol)


def test_a_name_is_readable_only_if_it_stays_distinct_and_printable():
    assert list(map(readable_name, [UMLAUT, '"1"', r'"a\1B"', r'"\FF"'])) == ["größe", '"1"', r'"a\1B"', r'"\FF"']


def test_finding_a_definition():
    wanted = {"@norm": "norm", "geo::norm": "_ZN3geo4normEdd", "größe": UMLAUT, UMLAUT: UMLAUT}
    wanted["half(double)"] = "_Z4halfd"
    assert {name: find_definition(MODULE, name).name for name in wanted} == wanted
    with pytest.raises(InputError, match=r"ambiguous: .* half\(float\) \[@_Z4halff\], half\(double\) \[@_Z4halfd\]$"):
        find_definition(MODULE, "half")


def test_a_type_may_name_the_structs_of_its_module():
    assert list(map(str, parse_type("%pair", MODULE, Span("a.ll", 3)).fields)) == ["i8", "float"]
    with pytest.raises(InputError, match=r"a\.ll:3"):
        parse_type("%other", MODULE, Span("a.ll", 3))
