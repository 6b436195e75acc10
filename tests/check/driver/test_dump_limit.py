"""A second try asks LLVM to print the module after each change, which must not be done without bound."""

import pytest
from support import needs_llvm

import llfp
from llfp.check.driver import blame
from llfp.check.driver.pipelines import Pipeline


@needs_llvm
@pytest.mark.parametrize(("name", "is_followed"), [("f", True), ('"f<T>"', False)])
def test_a_name_that_cannot_be_filtered_counts_every_function(monkeypatch, name, is_followed):
    body = "(float %x) {\n%r = fadd float %x, -0.0\nret float %r\n}\n"
    module = llfp.parse(f"define float @{name}{body}define float @other{body}")
    monkeypatch.setattr(blame, "_MOST_TEXT", len(module.text))
    changes = blame._changes(next(iter(module.functions.values())), Pipeline(("-passes=instsimplify,dce",)))
    assert (changes is not None) == is_followed
