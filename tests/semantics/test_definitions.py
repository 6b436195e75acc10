"""The merged table of operations."""

import pkgutil
from importlib import import_module
from inspect import unwrap

import llfp.semantics
from llfp.ir.catalogue.operations import C_FUNCTIONS, OPERATIONS
from llfp.semantics.definitions import DEFINITIONS, table_of
from llfp.semantics.operation import Definitions


def test_every_definition_is_found_and_none_hides_another():
    modules = [import_module(each.name) for each in pkgutil.walk_packages(llfp.semantics.__path__, "llfp.semantics.")]
    tables = [table for each in modules for name, table in vars(each).items() if name[0] != "_"]
    tables = [each for each in tables if isinstance(each, Definitions)]
    assert len(tables) > 10
    found = ((name, each, table_of(name)[name]) for table in tables for name, each in table.items())
    assert [name for name, each, other in found if unwrap(each) is not unwrap(other)] == []


def test_every_row_of_the_catalogue_has_a_meaning():
    """But for the one that is skipped."""
    assert OPERATIONS.keys() - DEFINITIONS.keys() == {"donothing"}
    assert {each.operation for each in C_FUNCTIONS.values()} <= DEFINITIONS.keys()
