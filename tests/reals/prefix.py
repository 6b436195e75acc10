"""Pairs of expressions in prefix notation, as text for a case."""

import re
import struct

OPCODES = {"+": "fadd", "-": "fsub", "*": "fmul", "/": "fdiv"}
SUFFIXES = {"half": "f16", "float": "f32", "double": "f64"}
LIBRARY = {"cbrt", "hypot", "asinh", "acosh", "atanh", "expm1", "log1p"}


def table(text):
    return [tuple(map(str.strip, line.split("|"))) for line in text.strip().splitlines()]


def literal(text, type_):
    code = {"half": "e", "float": "f", "double": "d"}[type_]
    [rounded] = struct.unpack(code, struct.pack(code, float(text)))
    return f"0x{struct.unpack('Q', struct.pack('d', rounded))[0]:016X}"


def body(expression, flags, type_, declarations):
    """Instructions from prefix notation, as in `+ * x y z`. `*{nnan,afn}` has those flags in place of the usual."""
    tokens, lines, done = expression.split()[::-1], [], {}

    def emit(text):
        if text not in done:
            done[text] = f"%t{len(done)}"
            lines.append(f"{done[text]} = {text}")
        return done[text]

    def read():
        name, own = re.fullmatch(r"([^{]+)(?:\{(.*)\})?", tokens.pop()).groups()
        marks = flags if own is None else own.replace(",", " ")
        if name in "xyzwnmc":
            return f"%{name}"
        if re.match(r"-?\d", name):
            return literal(name, type_)
        if name in OPCODES:
            return emit(f"{OPCODES[name]} {marks} {type_} {read()}, {read()}")
        if name == "neg":
            return emit(f"fneg {marks} {type_} {read()}")
        if name == "select":
            return emit(f"select {marks} i1 {read()}, {type_} {read()}, {type_} {read()}")
        if name == "less":
            return emit(f"fcmp {marks} olt {type_} {read()}, {read()}")
        if name == "float":
            return emit(f"sitofp i32 {read()} to {type_}")
        if name in ("add", "add.nsw"):
            return emit(f"{name.replace('.', ' ')} i32 {read()}, {read()}")
        if name == "int":
            return tokens.pop()
        if name in ("powi", "ldexp"):
            return emit(f"call {marks} {type_} @llvm.{name}.{SUFFIXES[type_]}.i32({type_} {read()}, i32 {read()})")
        count = 3 if name.startswith("fm") else 2 if re.match("@?pow|hypot|min|max|copysign", name) else 1
        callee = f"llvm.{name.replace('fence', 'arithmetic.fence')}.{SUFFIXES[type_]}"
        if name in LIBRARY or name.startswith("@"):
            callee = name.lstrip("@") + "f" * (type_ == "float")
            declarations.add(f"declare {type_} @{callee}({', '.join([type_] * count)})\n")
        return emit(f"call {marks} {type_} @{callee}({', '.join(f'{type_} {read()}' for _ in range(count))})")

    result = read()
    assert not tokens, expression
    return "\n".join([*lines, f"ret {type_} {result}"])


def module(source, target, flags, type_="float"):
    declarations = set()
    parameters = ", ".join(f"{type_} %{name}" for name in "xyzw") + ", i32 %n, i32 %m, i1 %c"
    functions = [
        f"define {type_} @{name}({parameters}) {{\n{body(expression, flags, type_, declarations)}\n}}\n"
        for name, expression in (("src", source), ("tgt", target))
    ]
    return "".join(functions + sorted(declarations))
