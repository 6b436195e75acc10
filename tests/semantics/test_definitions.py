"""The merged table of operations."""

import pkgutil
from importlib import import_module

import llfp.semantics
from llfp.semantics.definitions import table_of
from llfp.semantics.operation import Definitions


def test_every_definition_is_found_and_none_hides_another():
    modules = [import_module(each.name) for each in pkgutil.walk_packages(llfp.semantics.__path__, "llfp.semantics.")]
    tables = [table for each in modules for table in vars(each).values() if isinstance(table, Definitions)]
    assert len(tables) > 10
    assert [name for table in tables for name, each in table.items() if table_of(name).get(name) is not each] == []
