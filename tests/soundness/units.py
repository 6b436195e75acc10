"""A function as a small module of its own, read afresh from text, so that a reproducer is exactly what was judged."""

import re
from functools import lru_cache

from soundness.oracle import reached

import llfp
from llfp.ir import print_function

NAME = "subject"
_printed = lru_cache(maxsize=64)(print_function)


@lru_cache(maxsize=8)
def _lines(module):
    """The line that defines each variable, type and metadata node."""
    return {found[1]: found[0] for found in re.finditer(r"^([@%!][\w.]+) = .*", module.text, re.MULTILINE)}


def text_of(function, replaced=None):
    """The function with all that it needs. `replaced` has changed copies of some of the functions."""
    module, replaced = function.module, replaced or {}
    functions = [each for each in reached(function) if not each.name.startswith("llvm.")]
    parts = [print_function(replaced[each]) if each in replaced else _printed(each) for each in functions]
    lines = dict(_lines(module))
    for part in parts:
        parts += [lines.pop(name) for name in re.findall(r"[@%!][\w.]+", part) if name in lines]
    parts.sort(key=lambda each: each[0] != "%")
    header = re.findall(r"^target .*", module.text[:2000], re.MULTILINE)
    return re.sub(rf"@{re.escape(function.name)}(?![\w.])", f"@{NAME}", "\n".join([*header, *parts, ""]))


def unit(function, replaced=None):
    """Raises `InputError` if a change has made the text ill formed."""
    made = llfp.parse(text_of(function, replaced)).functions[NAME]
    reached(made)  # Bodies are read and verified on first use.
    return made
