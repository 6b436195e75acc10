"""The oracle against the processor: random functions, compiled by clang, on inputs where they are defined."""

import ctypes
import subprocess
from contextlib import suppress
from random import Random

import pytest
from soundness.campaign import optimized
from soundness.execution import Run
from soundness.lanes import Inconclusive, Pointer, Unsupported, lane_types
from soundness.memory import Unread
from soundness.routines import PREAMBLE, routine
from soundness.units import unit
from soundness.world import World
from support import needs_clang, tool

import llfp

_TYPES = {"float": ctypes.c_float, "double": ctypes.c_double, "i32": ctypes.c_uint32}
FUNCTIONS, WORLDS = 60, 4


def contents(world, target, kind):
    """What an object holds on entry."""
    step = kind.width // 8
    places = [[Unread(target, start + n) for n in range(step)] for start in range(0, target.size, step)]
    return bytes(byte for each in places for byte in world.settled(each, kind))


def run_natively(library, name, function, world, objects):
    """The bytes of the result, and then of each object."""
    (kind,) = lane_types(function.parameters[2].type)
    buffers = {}
    for each in objects:
        array = ctypes.c_char * each.size
        # An array of long doubles is aligned as the oracle's objects are.
        made = (
            array.in_dll(library, each.name[1:])
            if each.name[0] == "@"
            else array.from_buffer((ctypes.c_longdouble * 4)())
        )
        made.raw, buffers[each] = contents(world, each, kind), made
    arguments = [
        buffers[lane.object]
        if isinstance(lane, Pointer)
        else _TYPES[str(each.type)].from_buffer_copy(lane.to_bytes(8, "little"))
        for each, (lane,) in zip(function.parameters, world.arguments, strict=True)
    ]
    compiled = library[name]
    compiled.restype = _TYPES[str(function.return_type)]
    return [bytes(compiled.restype(compiled(*arguments))), *(each.raw for each in buffers.values())]


@needs_clang
@pytest.mark.parametrize("passes", ["verify", "default<O2>"])
def test_the_oracle_computes_what_the_processor_does(passes, tmp_path):
    random = Random(passes)
    preamble = PREAMBLE.replace("@e = external global [4 x i32], align 4", "@e = global [4 x i32] undef, align 16")
    bodies = "".join(routine(random, f"f{number}", closed=True) for number in range(FUNCTIONS))
    text = optimized(f'target triple = "x86_64-unknown-linux-gnu"\n{preamble}{bodies}', passes)
    command = [tool("clang"), "-w", "-shared", "-fPIC", "-x", "ir", "-", "-o", tmp_path / "native.so"]
    subprocess.run(command, input=text, text=True, check=True)
    library, module, compared = ctypes.CDLL(tmp_path / "native.so"), llfp.parse(text), 0
    for number in range(FUNCTIONS):
        function = unit(module.functions[f"f{number}"])
        for seed in range(WORLDS):
            world = World(seed, function, plain=True)
            objects = [lanes[0].object for lanes in world.arguments[:2]]
            objects += [each for each in world.shared_variables() if not each.is_constant]
            with suppress(Inconclusive, Unsupported):
                run = Run(function, world, is_source=True).finish()
                if run.is_undefined or run.next_script() or not isinstance(result := run.events[-1].lanes[0], int):
                    continue
                returned, *memory = run_natively(library, f"f{number}", function, world, objects)
                assert int.from_bytes(returned, "little") == result, f"{world}\n{function.module.text}"
                for each, data in zip(objects, memory, strict=True):
                    ours = world.settled([run.memory.peek(each, offset) for offset in range(each.size)])
                    assert all(a == b for a, b in zip(ours, data, strict=True) if isinstance(a, int)), (
                        function.module.text
                    )
                compared += 1
    assert compared > FUNCTIONS * WORLDS * 0.6
