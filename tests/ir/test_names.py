"""The names that users give to functions, and types in a module's scope."""

import pytest
from support import function

from llfp.errors import InputError, Span
from llfp.ir import find_definition, parse, parse_type, readable_name
from llfp.ir.names import source_name

UMLAUT = r'"gr\C3\B6\C3\9Fe"'
NAMES = ["norm", "_ZN3geo4normEdd", "_Z4halff", "_Z4halfd", UMLAUT]
MODULE = parse("%pair = type { i8, float }\n" + "".join(function(name, "ret float %x") for name in NAMES))


@pytest.mark.parametrize(
    ("symbol", "name"),
    [
        ("_Z3srcf", "src"),
        ("_ZL6helperd", "helper"),
        ("_ZN3geoL6helperEd", "geo::helper"),
        ("_ZNK3geo3Vec4normEv", "geo::Vec::norm"),
        ("_ZSt3maxIdERKT_S2_S2_", "std::max"),
        ("_ZN1r5clamp17h0fd52fac4a46e033E", "r::clamp"),
        (r'"_Z7gr\C3\B6\C3\9Fed"', "größe"),
        ("_ZN3VecIfE4normEv", "_ZN3VecIfE4normEv"),
        ("_ZN3VecC2Ev", "_ZN3VecC2Ev"),
    ],
)
def test_source_names(symbol, name):
    assert source_name(symbol) == name


def test_a_name_is_readable_only_if_it_stays_distinct_and_printable():
    assert list(map(readable_name, [UMLAUT, '"1"', r'"a\1B"', r'"\FF"'])) == ["größe", '"1"', r'"a\1B"', r'"\FF"']


def test_finding_a_definition():
    wanted = {"@norm": "norm", "geo::norm": "_ZN3geo4normEdd", "größe": UMLAUT, UMLAUT: UMLAUT}
    assert {name: find_definition(MODULE, name).name for name in wanted} == wanted
    with pytest.raises(InputError, match=r"ambiguous: the module defines @_Z4halff \(half\), @_Z4halfd \(half\)$"):
        find_definition(MODULE, "half")


def test_a_type_may_name_the_structs_of_its_module():
    assert list(map(str, parse_type("%pair", MODULE, Span("a.ll", 3)).fields)) == ["i8", "float"]
    with pytest.raises(InputError, match=r"a\.ll:3"):
        parse_type("%other", MODULE, Span("a.ll", 3))
