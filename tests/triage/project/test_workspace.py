import subprocess

import pytest
from support import needs

from llfp.errors import InputError
from llfp.triage.fix import patch
from llfp.triage.project.workspace import Workspace, find_root


@pytest.fixture
def workspace(tmp_path):
    root = tmp_path / "project"
    root.mkdir()
    (root / "a b.c").write_bytes(b"caf\xe9\r\n\x0c\nlast")
    (root / "link.c").symlink_to(root / "a b.c")
    workspace = Workspace(root, root, tmp_path / "state", [])
    workspace.reset()
    return workspace


@needs("patch")
def test_patch_survives_odd_bytes_and_names(workspace):
    name = str(workspace.copy / "a b.c")
    diff = patch.unified_diff({name: workspace.text(name).replace("last", "new\nlast")}, workspace)
    subprocess.run(
        ["patch", "--binary", "-p1"], input=diff.encode(errors="surrogateescape"), cwd=workspace.root, check=True
    )
    assert (workspace.root / "a b.c").read_bytes() == b"caf\xe9\r\n\x0c\nnew\nlast"


def test_a_file_that_the_user_changed_meanwhile_is_not_overwritten(workspace):
    (workspace.root / "a b.c").write_text("newer")
    with pytest.raises(InputError, match="changed during the run"):
        patch.apply({str(workspace.copy / "a b.c"): "fixed"}, workspace)
    assert (workspace.root / "a b.c").read_text() == "newer"


def test_links_in_the_copy_do_not_lead_back_to_the_project(workspace):
    assert (workspace.copy / "link.c").resolve() == workspace.copy / "a b.c"


def test_the_project_around_is_copied_only_if_the_build_reaches_out(tmp_path):
    (inner := tmp_path / "build").mkdir()
    (tmp_path / "CMakeLists.txt").touch()
    assert find_root(inner, "make && echo done...") == inner
    assert find_root(inner, "cmake .. && make") == tmp_path
