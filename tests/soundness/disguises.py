"""Changes to a function that do not change what it does. Each takes a function of `units.unit` and gives another."""

import re
from functools import partial

from soundness import promises
from soundness.units import NAME

import llfp
from llfp.ir import print_function
from llfp.ir.spelling import print_attributes
from llfp.semantics.execution import DEFAULT_LIMITS


def _with_text(function, text):
    """The function's module, with this text in its place."""
    return llfp.parse(function.module.text.replace(function.text.strip(), text)).functions[NAME]


def padded(function, lines=24):
    """Dead arithmetic and a dead local, before the first terminator."""
    padding = ["%the.pad = alloca i32", "%the.pad0 = add i32 1, 2"]
    padding += [
        f"%the.pad{n + 1} = xor i32 %the.pad{n}, {n}\n  store i32 %the.pad{n}, ptr %the.pad" for n in range(lines // 2)
    ]
    terminator = r"(?=^  (ret|br|switch|unreachable)\b)"
    text = "".join(f"  {each}\n" for each in padding)
    return _with_text(function, re.sub(terminator, text, print_function(function), count=1, flags=re.MULTILINE))


def renamed(function):
    """Each value and block has the name of another, so that names mislead."""
    names = [each.name for each in (*function.parameters, *function.blocks, *function.instructions())]
    names = [each for each in names if each and not each.isdigit()]
    new = dict(zip(names, reversed(names), strict=True))
    text = re.sub(
        r"(?<=%)[\w.]+|^[\w.]+(?=:)",
        lambda each: new.get(each[0], each[0]),
        print_function(function),
        flags=re.MULTILINE,
    )
    return _with_text(function, text)


def _caller(function, name, callee, before="", after=""):
    """A function with the same header, which hands its arguments on."""
    header = print_function(function).partition("\n")[0].replace(f"@{NAME}(", f"@{name}(")

    def passed(attributes):
        return print_attributes({key: attributes[key] for key in (*promises.ABI, "align") if key in attributes})

    arguments = ", ".join(f"{each.type} {passed(each.attributes)} %{each.name}" for each in function.parameters)
    result, convention = function.return_type, promises.convention_of(function.qualifiers)
    call = f"call {convention} {passed(function.return_attributes)} {result} @{callee}({arguments})"
    call += " strictfp" * ("strictfp" in function.attributes)
    call, value = (call, "") if str(result) == "void" else (f"%the.result = {call}", "%the.result")
    return f"{header}\nthe.start:\n{before}  {call}\n{after}  ret {result} {value}\n}}\n"


def wrapped(function, depth=1, before="", after=""):
    inner = print_function(function).replace(f"@{NAME}(", "@layer0(", 1)
    layers = [_caller(function, f"layer{n}", f"layer{n - 1}") for n in range(1, depth)]
    return _with_text(
        function, "\n".join([inner, *layers, _caller(function, NAME, f"layer{depth - 1}", before, after)])
    )


def repeated(function, turns, padding=0, is_fixed=True):
    """The body in a loop; or after an idle loop, if it has effects that would show how often it ran."""
    idle = "".join(f"  %the.idle{n} = add i32 %the.turn, {n}\n" for n in range(padding))
    start = f"""  %the.any = freeze i32 {0 if is_fixed else "poison"}
  %the.extra = and i32 %the.any, 1
  %the.bound = add i32 %the.extra, {turns}
  br label %the.loop
the.loop:
  %the.turn = phi i32 [ 0, %the.start ], [ %the.next, %the.loop ]
{idle}"""
    end = """  %the.next = add i32 %the.turn, 1
  %the.again = icmp ult i32 %the.next, %the.bound
  br i1 %the.again, label %the.loop, label %the.end
the.end:
"""
    has_effects = re.search(r"\bptr\b|^declare|strictfp", function.module.text, re.MULTILINE)
    return wrapped(function, 1, start + end) if has_effects else wrapped(function, 1, start, end)


def after_idle_calls(function, calls, length=200):
    """Steps without a loop, spent in a callee."""
    lines = "".join(f"  store i32 {n}, ptr %slot\n" for n in range(length))
    strict = " strictfp" * ("strictfp" in function.attributes)
    made = wrapped(function, 1, f"  call void @idle(){strict}\n" * calls)
    idle = f"define void @idle(){strict} {{\n  %slot = alloca i32\n{lines}  ret void\n}}\n"
    return llfp.parse(made.module.text + idle).functions[NAME]


CHEAP = {
    "padded": padded,
    "renamed": renamed,
    "wrapped": wrapped,
    "beyond the depth of calls": partial(wrapped, depth=DEFAULT_LIMITS.depth + 2),
}
DEAR = {
    "beyond the budget of steps": partial(repeated, turns=DEFAULT_LIMITS.steps // 200 + 1, padding=200),
    "beyond the budget of steps in callees": partial(after_idle_calls, calls=DEFAULT_LIMITS.steps // 200 + 1),
    "beyond unrolling": partial(repeated, turns=70, is_fixed=False),
}
