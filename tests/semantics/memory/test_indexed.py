"""The index changes no answer."""

from random import Random

import pytest

import llfp
from llfp.engines.exact import Model
from llfp.semantics.execution import execute
from llfp.semantics.machine import Machine
from llfp.semantics.memory.indexed import IndexedMemory
from llfp.semantics.memory.model import Memory
from llfp.semantics.state.choices import Choices
from llfp.semantics.state.world import World
from llfp.terms.term import SOURCE_CHOICE, variables

TYPES = {"i8": "7", "i32": "-2", "float": "1.5", "double": "2.5", "<2 x float>": "<float 3.0, float 4.0>"}


def program(draw):
    lines = []
    for number in range(12):
        type_ = draw.choice(list(TYPES))
        lines.append(f"%p{number} = getelementptr i8, ptr {draw.choice(['%a', '%b'])}, i64 {draw.randrange(0, 40, 2)}")
        store = f"store {type_} {TYPES[type_]}, ptr %p{number}, align 1"
        load = f"%x{number} = load {type_}, ptr %p{number}, align 1"
        fill = f"call void @llvm.memset.p0.i64(ptr %p{number}, i8 1, i64 {draw.choice([3, 5000])}, i1 false)"
        lines += draw.choices([store, load, fill], [5, 5, 1])
    return "\n".join([f"define void @f(ptr {draw.choice(['', 'noalias'])} %a, ptr %b) {{", *lines, "ret void", "}"])


def observed(function, kind, blocks):
    pointers = [lane for [lane] in World(function).arguments()]
    known = Model({variables([each.block])[0]: block for each, block in zip(pointers, blocks, strict=True)})
    machine = Machine(World(function, known=known), function, Choices(SOURCE_CHOICE))
    machine.memory = machine.behaviour.memory = kind(machine)
    run = execute(machine)
    end = min((each.step for each in run.undefined), default=None)
    return end, [lane.terms()[:2] for step in run.trace.steps[:end] for lane in step.lanes]


@pytest.mark.parametrize("seed", range(40))
def test_reads_and_noalias_are_as_in_plain_memory(seed):
    function, blocks = llfp.parse(program(Random(seed))).functions["f"], (1, 1 + seed % 2)
    assert observed(function, IndexedMemory, blocks) == observed(function, Memory, blocks)
