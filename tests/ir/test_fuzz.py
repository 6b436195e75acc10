"""Mutated IR is either refused with a place, or read, and then printed to something that reads the same."""

import random
import re
from pathlib import Path

import pytest

from llfp.errors import InputError
from llfp.ir import parse, print_module
from llfp.ir.analysis.cfg import natural_loops
from llfp.ir.debug import inlined_chain

SEED_TEXT = (Path(__file__).parent / "everything.ll").read_text()
TOKENS = re.split(r'("[^"]*"|[-\w.%@!#$]+:?|\S)', SEED_TEXT)
ODDITIES = [
    *'"{}()[]<>,=*;:!%@#$^\\\n\0\x1b\u00b2\u0663\u2028',
    *("/*", "...", "i0", "i99999999999", "9" * 5000, "1.0e99999999999", "0x", "-", "%007", "+nan(", "void", "label"),
    *("metadata", "token", "%\u00b2", "i\u00b2", "\ud800", '%""', "zeroinitializer", "<0 x i8>", "define", "{}"),
]


def mutant(rng):
    parts = list(TOKENS)
    for _ in range(rng.choice((1, 1, 1, 2, 4))):
        index = rng.randrange(1, len(parts), 2)
        token = parts[index]
        kin = [each for each in TOKENS[max(1, index - 120) : index + 120 : 2] if each[:1] == token[:1]]
        cut = rng.randrange(len(token) + 1)
        parts[index] = rng.choice([
            "", rng.choice(TOKENS[1::2]), rng.choice(kin or [""]), rng.choice(kin or [""]), rng.choice(ODDITIES),
            f"{token} {rng.choice(TOKENS[1::2])}", token[:cut] + rng.choice(ODDITIES) + token[cut:],
        ])  # fmt: skip
    text = "".join(parts)
    if rng.random() < 0.15:
        lines = text.split("\n")
        index = rng.randrange(len(lines))
        lines.insert(max(0, index + rng.randint(-5, 5)), lines.pop(index))
        text = "\n".join(lines)
    return text[: rng.randrange(len(text))] if rng.random() < 0.03 else text


def read_whole(text):
    module = parse(text, "mutant.ll")
    for function in module.functions.values():
        natural_loops(function)
        for instruction in function.instructions():
            list(inlined_chain(module, instruction))
    return module


@pytest.mark.parametrize("seed", range(4))
def test_mutants_are_refused_or_printed_stably(seed):
    rng = random.Random(seed)
    accepted = 0
    for _ in range(500):
        text = mutant(rng)
        try:
            module = read_whole(text)
        except InputError as error:
            assert error.span.file == "mutant.ll"
            assert error.message.isprintable()
            if error.span.line:
                assert error.source_line == text.split("\n")[error.span.line - 1]
            continue
        accepted += 1
        printed = print_module(module)
        assert print_module(read_whole(printed)) == printed
    assert 0 < accepted < 500


def test_a_function_cut_anywhere_is_refused():
    whole = SEED_TEXT[SEED_TEXT.index("define double @strict") : SEED_TEXT.index("\ndefine range")].strip()
    read_whole(whole)
    for length in range(len(whole)):
        with pytest.raises(InputError):
            read_whole(whole[:length])
