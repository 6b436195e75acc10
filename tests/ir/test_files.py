import io
from pathlib import Path

import pytest
from support import needs, needs_clang, needs_llvm

from llfp.errors import InputError
from llfp.ir import limits, print_function, read
from llfp.ir.toolchain import find_tool, run_opt, run_tool

EVERYTHING = Path(__file__).parent / "everything.ll"


def content(module):
    return [(print_function(f), [each.span.line for each in f.instructions()]) for f in module.functions.values()]


def test_windows_text_and_standard_input(tmp_path, monkeypatch):
    untidy = b"\xef\xbb\xbf" + EVERYTHING.read_bytes().replace(b"\n  ", b"\n\t").replace(b"\n", b"\r\n")
    (tmp_path / "a.ll").write_bytes(untidy)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(untidy)))
    assert content(read(tmp_path / "a.ll")) == content(read("-")) == content(read(EVERYTHING))


def test_unreadable_files(tmp_path, monkeypatch):
    (tmp_path / "binary.ll").write_bytes(b"\n\xff\xfe")
    for name, cause in (("absent.ll", "No such file"), ("", "directory"), ("binary.ll", r":2:1: .*xff")):
        with pytest.raises(InputError, match=cause):
            read(tmp_path / name)
    monkeypatch.setattr(limits, "FILE_BYTES", 100)
    with pytest.raises(InputError, match="larger than the limit"):
        read(EVERYTHING)


@needs("llvm-as", "llvm-dis")
def test_bitcode(tmp_path):
    path = tmp_path / "a.bc"
    run_tool("llvm-as", [str(EVERYTHING), "-o", str(path)], "a.ll")
    assert len(read(path).functions["integers"].blocks) == 5
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(InputError, match=r"a\.bc: llvm-dis"):
        read(path)


@needs_clang
def test_c(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("-a.c").write_text("float f(float x) { return x * FACTOR; }")
    module = read("-a.c", ["-DFACTOR=3"])
    function = module.functions["f"]
    assert (module.file, function.span.file, function.parameters[0].name) == ("-a.c", "-a.c (as IR)", "x")
    assert "optnone" not in function.attributes
    with pytest.raises(InputError, match="undeclared identifier 'FACTOR'"):
        read("-a.c")


@needs_llvm
def test_what_opt_says_names_the_file():
    with pytest.raises(InputError, match=r"mine\.ll:1:1: error"):
        run_opt("nonsense", [], "mine.ll")


def test_the_newest_tool_is_found(tmp_path, monkeypatch):
    for name in ("opt", "opt-9", "opt-21", "opt-viewer-30", "llc"):
        (tmp_path / name).touch(mode=0o755)
    (tmp_path / "opt-23").touch(mode=0o644)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert (find_tool("opt"), find_tool("llc")) == (str(tmp_path / "opt-21"), str(tmp_path / "llc"))
    with pytest.raises(InputError, match="apt install clang-22"):
        find_tool("clang")


def test_a_chosen_build_is_never_mixed_with_another(tmp_path, monkeypatch):
    for name in ("build/opt", "build/opt-30", "build/llvm-mc", "path/opt-22", "path/clang", "path/ld.lld"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch(mode=0o755)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path / "path"))
    monkeypatch.setenv("LLFP_LLVM", "build")
    found = [find_tool(name) for name in ("opt", "llvm-mc", "ld.lld")]
    assert found == [str(tmp_path / name) for name in ("build/opt", "build/llvm-mc", "path/ld.lld")]
    with pytest.raises(InputError, match="needs clang, which is not in build"):
        find_tool("clang")
