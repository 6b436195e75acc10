"""Running a pass on a small function, as the tests of every pass do."""

import re

from support import tool

from llfp import ir
from llfp.check.decide import decide
from llfp.check.result import Verdict
from llfp.ir.toolchain import run_opt
from llfp.kernel.options import Options
from llfp.opt import optimize
from llfp.semantics.rules import Rules

outputs = []
"""What the passes have written in this test, for `opt` to verify at its end."""


def lines(text):
    """IR with `;` between lines, and `strict.fadd(a, b | dynamic strict)` for a constrained call."""

    def constrained(match):
        words = [
            f"fpexcept.{word}"
            if word in ("ignore", "maytrap", "strict")
            else word
            if len(word) == 3
            else f"round.{word}"
            for word in match[3].split()
        ]
        arguments = "".join(f', metadata !"{word}"' for word in words)
        return f"@llvm.experimental.constrained.{match[1]}({match[2]}{arguments}) strictfp"

    return re.sub(r"strict\.([\w.]+)\((.*?) \| ([\w ]+)\)", constrained, text).replace(";", "\n") + "\n"


def define(body, parameters="float %x, float %y", attributes="", name="f"):
    """A function that returns what its last `ret` does."""
    result = re.findall(r"ret (<.*?>|\{.*?\}|\w+)", body)[-1]
    attributes += " strictfp" * ("strict." in body)
    return lines(f"define {result} @{name}({parameters}) {attributes} {{;{body};}}")


def run(text, passes="simplify", rules=Rules(), proved=True, **keywords):  # noqa: B008
    """The result, with every changed function proved."""
    options = Options(rules, timeout=60)
    is_restated = passes == "unstrictify"  # It changes the meaning, so only the optimizer's own check applies.
    result = optimize(text, passes, options=options, check=is_restated, jobs=1, remarks=True, **keywords)
    assert not result.left_alone
    before, after = (ir.parse(each, "test") for each in (text, result.text))
    for name in result.changed if proved and not is_restated else ():
        found = decide(before.functions[name], after.functions[name], options)
        assert found.verdict is Verdict.CORRECT, f"{found.reason}\n{result.text}"
    outputs.append(result.text)
    return result


def body(result, name="f"):
    return [ir.print_instruction(each, brief=True) for each in ir.parse(result.text, "").functions[name].instructions()]


def verify_outputs():
    while outputs:
        text = outputs.pop()
        if tool("opt"):
            run_opt(text, ["-passes=verify"], "output")
