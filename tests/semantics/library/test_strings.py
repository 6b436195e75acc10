"""The C library outside `<math.h>`: strings, memory, output, and what its declarations may gain."""

import ctypes
import subprocess
from random import Random

import pytest
from case import case, table
from support import needs_llvm, tool

import llfp
from llfp.check.decide import decide
from llfp.ir.catalogue.c_functions import SIGNATURES, kind_of, letters_of

PRELUDE = r"""
@abc = constant [4 x i8] c"abc\00"; @abd = constant [4 x i8] c"abd\00"; @line = constant [5 x i8] c"abc\0A\00"
@s = constant [3 x i8] c"%s\00"; @sn = constant [4 x i8] c"%s\0A\00"; @d = constant [3 x i8] c"%d\00"
@x = constant [2 x i8] c"x\00"; @open = constant [3 x i8] c"abc"
declare i64 @strlen(ptr); declare i32 @strcmp(ptr, ptr); declare i32 @strncmp(ptr, ptr, i64)
declare i32 @memcmp(ptr, ptr, i64); declare i32 @bcmp(ptr, ptr, i64); declare ptr @strchr(ptr, i32)
declare ptr @strrchr(ptr, i32); declare ptr @memchr(ptr, i32, i64); declare ptr @strcpy(ptr, ptr)
declare ptr @memcpy(ptr, ptr, i64); declare ptr @memset(ptr, i32, i64); declare i32 @printf(ptr, ...)
declare i32 @fprintf(ptr, ptr, ...); declare i32 @sprintf(ptr, ptr, ...); declare i32 @puts(ptr)
declare i32 @fputs(ptr, ptr); declare i32 @putchar(i32); declare i64 @fwrite(ptr, i64, i64, ptr)
"""
PRINTF, FPRINTF = "call i32 (ptr, ...) @printf", "call i32 (ptr, ptr, ...) @fprintf"


def folded(type_, source, **targets):
    """Each keyword is a verdict, with the targets that get it."""
    end = "ret void" if type_ == "void" else f"ret {type_} %r"

    def whole(body):
        return body if "ret " in body else f"{body}; {end}"

    return [
        case(f"{PRELUDE} define {type_} @f(ptr %p, ptr %q) {{ «{whole(source)}|{whole(target)}» }}", expect)
        for expect, each in targets.items()
        for target in ([each] if isinstance(each, str) else each)
    ]


def is_zero(call):
    return f"%c = {call}; %r = icmp eq {call.split()[1]} %c, 0"


FIRST_IS = "%b = load i8, ptr %p; %r = icmp eq i8 %b, {}".format
SAME_WORDS = "%a = load {0}, ptr %p, align 1; %b = load {0}, ptr %q, align 1; %r = icmp eq {0} %a, %b".format

test_strings = table(
    folded("i64", "%r = call i64 @strlen(ptr @abc)", correct="ret i64 3", incorrect="ret i64 4"),
    folded(
        "i64", "%r = call i64 @strlen(ptr @abc) nobuiltin", unproved=["ret i64 3", "%r = call i64 @strlen(ptr @abc)"]
    ),
    folded("i64", "%r = call i64 @strlen(ptr @open)", unproved="ret i64 3"),
    folded("i1", is_zero("call i64 @strlen(ptr %p)"), correct=FIRST_IS(0), unproved=FIRST_IS(1)),
    folded(
        "i32",
        "%r = call i32 @strcmp(ptr @abc, ptr @abd)",
        correct=["ret i32 -1", "ret i32 -7"],
        incorrect=["ret i32 0", "ret i32 1"],
    ),
    folded("i32", "ret i32 -1", incorrect="%r = call i32 @strcmp(ptr @abc, ptr @abd)"),
    folded("i32", "%r = call i32 @strncmp(ptr @abc, ptr @abd, i64 2)", correct="ret i32 0", incorrect="ret i32 -1"),
    folded("i1", is_zero("call i32 @strncmp(ptr %p, ptr @x, i64 1)"), correct=FIRST_IS(120), incorrect=FIRST_IS(0)),
    folded("i1", is_zero("call i32 @strcmp(ptr %p, ptr @x)"), incorrect=FIRST_IS(120)),
    folded(
        "i1",
        is_zero("call i32 @memcmp(ptr %p, ptr %q, i64 4)"),
        correct=[SAME_WORDS("i32"), is_zero("call i32 @bcmp(ptr dereferenceable(4) %p, ptr nonnull %q, i64 4)")],
        incorrect=[SAME_WORDS("i16"), is_zero("call i32 @bcmp(ptr dereferenceable(5) %p, ptr %q, i64 4)")],
    ),
    folded(
        "i32", "%r = call i32 @memcmp(ptr %p, ptr %q, i64 1)", incorrect="%r = call i32 @bcmp(ptr %p, ptr %q, i64 1)"
    ),
    folded(
        "ptr",
        "%r = call ptr @strchr(ptr @abc, i32 354)",
        correct="%r = getelementptr i8, ptr @abc, i64 1",
        incorrect="ret ptr null",
    ),
    folded("ptr", "%r = call ptr @memchr(ptr @abc, i32 99, i64 2)", correct="ret ptr null", incorrect="ret ptr @abc"),
    folded(
        "ptr",
        "%r = call ptr @strcpy(ptr %p, ptr @abc)",
        correct="store i32 6513249, ptr %p, align 1; ret ptr %p",
        incorrect="store i24 6513249, ptr %p, align 1; ret ptr %p",
    ),
    folded(
        "ptr",
        "%r = call ptr @memset(ptr %p, i32 257, i64 2)",
        correct="store i16 257, ptr %p, align 1; ret ptr %p",
        incorrect="store i16 1, ptr %p, align 1; ret ptr %p",
    ),
    folded(
        "i32",
        "%r = call i32 (ptr, ptr, ...) @sprintf(ptr %p, ptr @s, ptr @x)",
        correct="store i16 120, ptr %p, align 1; ret i32 1",
        incorrect="store i16 120, ptr %p, align 1; ret i32 2",
    ),
)

test_output = table(
    folded(
        "void",
        f"{PRINTF}(ptr @line)",
        correct="call i32 @puts(ptr @abc)",
        unproved=["call i32 @puts(ptr @line)", "call i32 @fputs(ptr @line, ptr %p)", "ret void"],
    ),
    folded("void", f"{PRINTF}(ptr @sn, ptr @abc)", correct="call i32 @puts(ptr @abc)"),
    folded("void", f"{PRINTF}(ptr @x)", correct="call i32 @putchar(i32 120)", unproved="call i32 @puts(ptr @x)"),
    folded("i32", f"%r = {PRINTF}(ptr @line)", unproved=["%r = call i32 @puts(ptr @abc)", "ret i32 0"]),
    folded("void", f"{PRINTF}(ptr @sn, ptr %p)", correct="call i32 @puts(ptr %p)", unproved="call i32 @puts(ptr %q)"),
    folded("void", f"{PRINTF}(ptr @s, ptr %p)", unproved="call i32 @puts(ptr %p)"),
    folded("void", f"{PRINTF}(ptr @d, i32 1)", unproved=f"{PRINTF}(ptr @d, i32 2)"),
    folded(
        "void",
        f"{FPRINTF}(ptr %p, ptr @abc)",
        correct="call i64 @fwrite(ptr @abc, i64 3, i64 1, ptr %p)",
        unproved=[f"call i64 @fwrite(ptr @abc, i64 {size}, i64 1, ptr {to})" for size, to in ((4, "%p"), (3, "%q"))],
    ),
    folded(
        "void",
        f"{FPRINTF}(ptr %p, ptr @s, ptr %q)",
        correct="call i32 @fputs(ptr %q, ptr %p)",
        unproved="call i32 @fputs(ptr %p, ptr %q)",
    ),
    folded(
        "void",
        "call i32 @puts(ptr %p)",
        correct="call i32 @puts(ptr nonnull readonly captures(none) %p) nounwind nofree",
        unproved=[
            *(f"call i32 @puts(ptr {each} %p)" for each in ("readnone", "noalias", "dereferenceable(2)")),
            *(f"call i32 @puts(ptr %p) {each}" for each in ("willreturn", "memory(argmem: read)")),
        ],
    ),
)

# What is promised of a result counts as a use of it, and writing nothing still needs a stream.
test_idle_output = table(
    folded("void", "call i32 @puts(ptr @abc)", unproved="call noundef range(i32 0, 1) i32 @puts(ptr @abc)"),
    folded(
        "i32",
        "call noundef range(i32 1, 9) i32 @puts(ptr @abc); ret i32 1",
        unproved="call i32 @puts(ptr @abc); ret i32 2",
    ),
    folded("i32", "call i32 @putchar(i32 returned 65); ret i32 1", unproved="call i32 @putchar(i32 65); ret i32 2"),
    folded("void", "ret void", unproved="call i64 @fwrite(ptr @abc, i64 0, i64 1, ptr %p)"),
    folded("void", "call i64 @fwrite(ptr @abc, i64 0, i64 1, ptr %p)", correct="ret void"),
)


def call_of(name):
    result, letters, is_variadic = letters_of(name)
    types = {"i": "i32", "p": "ptr", "v": "void", "f": {"strtof": "float", "strtold": "x86_fp80"}.get(name, "double")}
    wide = name in ("fread", "fwrite", "strncasecmp", "vsnprintf")
    parameters = ["i64" if each == "z" or (wide and each == "i") else types[kind_of(each)] for each in letters]
    parameters[1:2] = ["i64"] if name == "fseek" else parameters[1:2]
    is_long = name.endswith(("len", "spn", "tol", "toll", "toul", "toull", "ftell", "times", "fread", "fwrite"))
    returned = "i64" if is_long else types[kind_of(result)]
    signature = ", ".join([*parameters, *["..."] * is_variadic])
    arguments = ", ".join(f"{each} %a{place}" for place, each in enumerate(parameters))
    assigned, value = ("", "void") if result == "v" else ("%r =", f"{returned} %r")
    return (
        f"declare {returned} @{name}({signature})\ndefine {returned} @calls.{name}({arguments}) {{\n"
        f"{assigned} call {returned} ({signature}) @{name}({arguments})\nret {value}\n}}\n"
    )


@needs_llvm
def test_a_declaration_may_gain_what_llvm_infers():
    source = 'target triple = "x86_64-unknown-linux-gnu"\n' + "".join(map(call_of, SIGNATURES))
    command = [tool("opt"), "-S", "-passes=inferattrs"]
    target = subprocess.run(command, input=source, capture_output=True, text=True, check=True).stdout
    before, after = llfp.parse(source), llfp.parse(target)
    options = llfp.Options(undef_inputs=False)
    results = {
        name: decide(*(each.functions[f"calls.{name}"] for each in (before, after)), options) for name in SIGNATURES
    }
    assert not {name: each.reason for name, each in results.items() if each.verdict != "correct"}


@pytest.mark.parametrize("name", ["strlen", "strcmp", "strncmp", "memcmp", "strchr", "strrchr", "memchr"])
def test_folds_agree_with_the_c_library(name):
    random, function = Random(name), getattr(ctypes.CDLL(None), name)
    finds = name.endswith("chr")
    function.restype = ctypes.c_size_t if finds else ctypes.c_int
    for _ in range(12):
        texts = [bytes(random.choices(b"aaab\xe9\0", k=4)) + b"\0" for _ in range(2)]
        a, b = (ctypes.create_string_buffer(each) for each in texts)
        byte, count = random.choice(b"ab\xe9\0"), random.randrange(6)
        given = [(a, "ptr @a")] + [(byte, f"i32 {byte}") if finds else (b, "ptr @b")] * (name != "strlen")
        given += [(ctypes.c_size_t(count), f"i64 {count}")] * (name in ("strncmp", "memcmp", "memchr"))
        value, type_ = function(*(each for each, _ in given)), "ptr" if finds else "i64" if name == "strlen" else "i32"
        found = f"getelementptr (i8, ptr @a, i64 {value - ctypes.addressof(a)})" if value else "null"
        spelled = ("".join(f"\\{byte:02X}" for byte in each) for each in texts)
        module = llfp.parse(
            PRELUDE.replace(";", "\n")
            + "".join(f'@{each} = constant [5 x i8] c"{text}"\n' for each, text in zip("ab", spelled, strict=True))
            + f"define {type_} @src() {{ %r = call {type_} @{name}({', '.join(text for _, text in given)}) "
            + f"ret {type_} %r }} define {type_} @tgt() {{ ret {type_} {found if finds else value} }}"
        )
        result = decide(module.functions["src"], module.functions["tgt"], llfp.Options())
        assert (result.verdict, result.vacuous) == ("correct", False), (texts, byte, count)
