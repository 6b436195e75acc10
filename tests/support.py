"""What the tests share: marks for tools that may be absent, and a way to run the command line as a user does."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parent.parent
LLFP = (sys.executable, "-m", "llfp")


def tool(name):
    """The path of a program, preferring LLVM 22's build of it, or None."""
    return shutil.which(f"{name}-22") or shutil.which(name)


def needs(*names):
    """A mark that skips a test unless all these programs are installed."""
    missing = [name for name in names if not tool(name)]
    return pytest.mark.skipif(bool(missing), reason=f"needs {' and '.join(missing)}")


needs_llvm = needs("opt", "llc")
needs_clang = needs("opt", "clang")


def run_cli(*arguments, input="", cwd=None, env=None, timeout=120):
    """Run `llfp` in a process of its own, with `env` added to the environment. A traceback fails the test."""
    done = subprocess.run(
        [*LLFP, *map(str, arguments)],
        input=input,
        cwd=cwd,
        env=os.environ | (env or {}),
        timeout=timeout,
        capture_output=True,
        text=True,
    )
    assert "Traceback (most recent call last)" not in done.stderr, done.stderr
    return done


def json_lines(done):
    """What a command run with `--json` printed."""
    return [json.loads(line) for line in done.stdout.splitlines()]


def function(name, body, signature="float (float %x)"):
    """The text of a definition. `body` has `;` between instructions, and without a terminator returns `%r`."""
    result, parameters = signature.split(" (", 1)
    lines = [line.strip() for line in body.rstrip("; \n").split(";")]
    if not re.match(r"(\w+: )?(ret|br|unreachable|resume)\b", lines[-1]):
        lines.append(f"ret {re.sub(r'noundef |nonnull |nofpclass[(].*?[)] ', '', result)} %r")
    return f"define {result} @{name}({parameters} {{\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


def pair(source, target, signature="float (float %x)", suffix=""):
    """The text of a module with `@src` and `@tgt`."""
    return function(f"src{suffix}", source, signature) + function(f"tgt{suffix}", target, signature)
