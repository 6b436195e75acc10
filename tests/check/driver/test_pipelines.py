from support import needs_llvm

from llfp.check.driver.pipelines import split_passes


def test_split_passes():
    arguments = ["-passes=a", "-mtriple", "x", "--passes", "b", "-O2", "-pass-remarks=y"]
    assert split_passes(arguments) == (["a", "b", "default<O2>"], ["-mtriple", "x", "-pass-remarks=y"])


@needs_llvm
def test_a_legacy_pass_is_an_option_of_its_own():
    arguments = ["-mtriple=amdgcn", "-amdgpu-codegenprepare", "-mcpu", "gfx900"]
    assert split_passes(arguments) == (["amdgpu-codegenprepare"], ["-mtriple=amdgcn", "-mcpu", "gfx900"])
