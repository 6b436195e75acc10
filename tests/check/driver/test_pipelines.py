from support import function, needs_llvm

import llfp
from llfp.check.driver.pipelines import split_passes


def test_split_passes():
    arguments = ["-passes=a", "-mtriple", "x", "--passes", "b", "-O2", "-pass-remarks=y"]
    assert split_passes(arguments) == (["a", "b", "default<O2>"], ["-mtriple", "x", "-pass-remarks=y"])


@needs_llvm
def test_a_legacy_pass_is_an_option_of_its_own():
    arguments = ["-mtriple=amdgcn", "-amdgpu-codegenprepare", "-mcpu", "gfx900"]
    assert split_passes(arguments) == (["amdgpu-codegenprepare"], ["-mtriple=amdgcn", "-mcpu", "gfx900"])


@needs_llvm
def test_each_run_is_checked_on_its_own_input_and_a_bad_line_stops_no_other():
    lines = [
        "opt -passes=instsimplify %s -o %t",
        "opt -load-pass-plugin=x.so %t",
        "opt -passes=attributor,instcombine -attributor-dump-dep-graph %t",  # This prints on standard output.
        "llvm-link %s | opt -O2",
    ]
    text = "".join(f"; RUN: {each}\n" for each in lines) + function(
        "f", "%a = fmul float %x, 1.0; %r = fdiv float %a, 2.0"
    )
    errors, skipped = [], []
    (result,) = llfp.check(text, run_lines=True, jobs=1, on_error=errors.append, on_skip=skipped.append)
    assert result.verdict == "correct" and result.run_lines[1].endswith("after opt -passes=instsimplify")
    assert [each.span.line for each in errors + skipped] == [2, 4]
