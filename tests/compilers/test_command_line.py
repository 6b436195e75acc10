import pytest

from llfp.compilers.command_line import parse_command


def test_one_step_command_is_split_into_units_and_a_link(tmp_path):
    (tmp_path / "more").write_text("'-DNAME=a b' b.cpp")
    words = ["-O2", "-I", "x.c", "a.c", "@more", "old.o", "-lm", "-oprog", "-MD", "-MF", "a.d"]
    command = parse_command("clang", str(tmp_path), words)
    assert [(unit.source, unit.options) for unit in command.units] == [
        (source, ("-O2", "-I", "x.c", "-DNAME=a b")) for source in ("a.c", "b.cpp")
    ]
    assert command.link_words == ["-O2", "-I", "x.c", 0, "-DNAME=a b", 1, "old.o", "-lm", "-o", "prog"]
    assert (command.ordinary, command.links, command.dependency_file) == (True, True, "a.d")


@pytest.mark.parametrize(
    "line", ["--version", "-E a.c", "-x c - -c", "-c start.S", "-x c++-header a.h", "a.h", "-MM a.c"]
)
def test_other_commands_go_straight_to_the_compiler(line):
    assert not parse_command("clang", "/p", line.split()).ordinary


@pytest.mark.parametrize(
    ("folder", "line", "is_probe"),
    [
        ("/p", "conftest.c -o conftest", True),
        ("/p/build/CMakeFiles/CMakeScratch/TryCompile-a", "-c /usr/share/cmake/CheckFunctionExists.c", True),
        ("/p/build", "-c /p/a.c -o CMakeFiles/a.dir/a.c.o", False),
    ],
)
def test_probes_are_recognised(folder, line, is_probe):
    assert parse_command("clang", folder, line.split()).is_probe == is_probe
