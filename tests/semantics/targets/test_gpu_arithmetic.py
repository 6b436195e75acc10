"""The values of AMDGPU's and NVPTX's intrinsics, against LLVM's constant folder and against MPFR. No GPU is used."""

import re
from random import Random

import gmpy2
import pytest
from ieee.mpfr_oracle import number, same
from ieee.samples import some_float, some_integer
from semantics.targets import gpu_reference
from support import needs_llvm

import llfp
from llfp.ieee.formats import FORMATS, INF, SUB
from llfp.interpreter import Batch
from llfp.ir.literals import write_float, write_integer
from llfp.ir.model import Aggregate, Scalar, Splat
from llfp.ir.toolchain import run_opt
from llfp.semantics.targets import nvptx
from llfp.semantics.targets.amdgpu import arithmetic, exports, waves

ROWS = 30
TRIPLES = {"amdgcn": "amdgcn-amd-amdhsa", "nvvm": "nvptx64-nvidia-cuda"}
FORMS = {
    callee: types
    for table in (arithmetic.DEFINITIONS, exports.DEFINITIONS, nvptx.DEFINITIONS)
    for callee, types in table.signatures().items()
}
ON_NUMBERS = {
    name: types for name, types in FORMS.items() if types[1:] and "x" not in types[1] and not {"ptr", "void"} & {*types}
}
BY_THE_FOLDER = re.compile(r"amdgcn\.(class|cube|cvt\.(off|pkrtz)|f(mul|ma)\.legacy|fract|frexp\.mant|trig)")
BY_PAIRS = re.compile(r"pknorm|d2i\.(lo|hi)|lohi|f2h\.|ff2")


def call(name, arguments):
    result, *types = FORMS[name]
    return f"%r = call {result} @{name}({', '.join(map(' '.join, zip(types, arguments, strict=True)))})"


def module_of(name):
    result, *types = FORMS[name]
    names = [f"%a{place}" for place in range(len(types))]
    parameters = ", ".join(map(" ".join, zip(types, names, strict=True)))
    return llfp.parse(f"define {result} @f({parameters}) {{\n{call(name, names)}\nret {result} %r\n}}")


def results(name, rows):
    """A batch refuses a result that is left open for some operands."""
    if ".div.f" not in name or "nvvm" in name:
        return [each.bits[0] for each in Batch(module_of(name)).evaluate(rows)]
    module = module_of(name)
    return [max(llfp.run(module, *map(hex, row)).result.lanes[0].bits) for row in rows]


def rows_of(name):
    """Operands that are often special, close to one another, or of ordinary size."""
    random, rows = Random(name), []
    for _ in range(ROWS):
        row = []
        for each in FORMS[name][1:]:
            if f := FORMATS.get(each):
                special = random.choice((0, 1, f.least_normal, f.one, f.infinity, f.nan)) | random.choice(
                    (0, f.sign_bit)
                )
                row.append(special if random.random() < 0.3 else some_float(random, f, row[0] if row else f.one))
            else:
                row.append(some_integer(random, random.choice((min(5, int(each[1:])), int(each[1:])))))
        rows.append(row)
    return rows


def literal(type_, bits):
    return write_float(bits, FORMATS[type_]) if type_ in FORMATS else write_integer(bits, int(type_[1:]))


@needs_llvm
def test_the_signatures_are_llvms():
    calls = [call(name, ["zeroinitializer"] * (len(types) - 1))[5:] for name, types in FORMS.items()]
    calls += [f"call i32 @llvm.{name}()" for name in waves.DEFINITIONS if ".id." in name]
    body = "\n".join(calls)
    module = llfp.parse(run_opt(f"define void @f() {{\n{body}\nret void\n}}", ["-passes=verify"]))
    assert [each.callee_name for each in module.functions["f"].instructions() if each.call] == re.findall(
        r"@([^(]+)", body
    )
    # Only an intrinsic that LLVM knows is given attributes.
    assert all("nounwind" in module.functions[name].attributes for name in FORMS)


def is_folded_wrongly(name, row):
    """Where LLVM 22 contradicts the vendor, or rounds with its host's library."""
    formats = [FORMATS.get(each) for each in FORMS[name][1:]]
    f, x = formats[0], row[0]
    if re.search(r"amdgcn\.(sin|cos)", name):
        return f.name == "double" or (x == f.sign_bit and ".sin" in name)
    if name == "llvm.amdgcn.rcp.f32":
        return bool(f.classify(x) & SUB) or abs(number(f, x)) > 2.0**126
    if "fmed3" in name:
        return any(map(f.is_nan, row)) and any(f.classify(each) & INF for each in row)
    return "trig.preop" in name and (f.is_nan(x) or row[1] > 31)


@needs_llvm
@pytest.mark.parametrize(("prefix", "least"), [("amdgcn", 30), ("nvvm", 130)])
def test_what_llvm_folds_is_allowed(prefix, least):
    names = [name for name in ON_NUMBERS if name.startswith(f"llvm.{prefix}") and "pknorm" not in name]
    cases = {name: [row for row in rows_of(name) if not is_folded_wrongly(name, row)] for name in names}
    text = "".join(
        f'define {FORMS[name][0]} @"f{name}.{place}"() {{\n'
        f"{call(name, list(map(literal, FORMS[name][1:], row)))}\nret {FORMS[name][0]} %r\n}}\n"
        for name, rows in cases.items()
        for place, row in enumerate(rows)
    )
    passes = "instsimplify,instcombine<no-verify-fixpoint>" if prefix == "amdgcn" else "instsimplify"
    folded = llfp.parse(run_opt(text, [f"-passes={passes}", f"-mtriple={TRIPLES[prefix]}"])).functions
    wrong, compared = [], set()
    for name, rows in cases.items():
        answers = {}
        for place, row in enumerate(rows):
            value = folded[f"f{name}.{place}"].blocks[0].instructions[-1].operands[0]
            lanes = [value.element] * 2 if isinstance(value, Splat) else [value]
            lanes = value.elements if isinstance(value, Aggregate) else lanes
            if all(isinstance(each, Scalar) for each in lanes):
                answers[tuple(row)] = [each.bits for each in lanes], None
        if answers:
            compared.add(name)
            allowed = Batch(module_of(name)).allows(list(answers), list(answers.values()))
            wrong += [(name, *map(hex, row)) for row, fits in zip(answers, allowed, strict=True) if not fits]
    assert not wrong, "\n".join(map(str, wrong))
    assert len(compared) >= least and compared >= set(filter(BY_THE_FOLDER.search, names))


@pytest.mark.parametrize("prefix", TRIPLES)
def test_the_rest_agrees_with_mpfr(prefix):
    reference, wrong, compared = gpu_reference.amdgpu if prefix == "amdgcn" else gpu_reference.nvptx, [], 0
    for name, (result, *types) in ON_NUMBERS.items():
        if not name.startswith(f"llvm.{prefix}") or BY_THE_FOLDER.search(name) or BY_PAIRS.search(name):
            continue
        f, formats, rows = FORMATS.get(result) or int(result[1:]), list(map(FORMATS.get, types)), rows_of(name)
        expected = {}
        for row in rows:
            if "xorsign" in name and any(g.is_nan(x) and x & g.sign_bit for g, x in zip(formats, row, strict=True)):
                continue  # MPFR's NaN has no sign
            numbers = [number(each, bits) if each else bits for each, bits in zip(formats, row, strict=True)]
            with gmpy2.context(precision=4000):
                if (value := reference(name.split(".", 2)[2], f, formats[0], numbers)) is not None:
                    expected[tuple(row)] = value
        compared += len(expected)
        for (row, value), bits in zip(expected.items(), results(name, list(expected)), strict=True):
            if not (bits == value if isinstance(f, int) else same(f, f.nan if f.is_nan(bits) else bits, value)):
                wrong.append((name, list(map(hex, row)), hex(bits), str(value)[:30]))
    assert not wrong, "\n".join(map(str, wrong))
    assert compared > 25 * ROWS
