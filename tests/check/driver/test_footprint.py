"""What is kept for each file and each function."""

import os
import random
import tracemalloc

from support import function

from llfp.check.driver.comparison import Text
from llfp.check.driver.jobs import PairJob, Request
from llfp.check.driver.pairing import Selection
from llfp.check.driver.planning import plan
from llfp.ir import folders
from llfp.kernel.options import Options
from llfp.workers.packed import Packed

COUNT = 3000


def bytes_kept(make):
    tracemalloc.start()
    try:
        made = make()
        return made, tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()


def test_a_packed_list_reads_as_a_list_does():
    items = [("name", number) for number in range(1024)]
    for size in (0, 1, 256, 700, 1024):
        packed, indices = Packed(items[:size]), random.Random(size).sample(range(-size, size), size)
        assert list(packed) == items[:size]
        assert [packed[index] for index in indices] == [items[:size][index] for index in indices]


def test_a_folder_is_listed_in_order(tmp_path, monkeypatch):
    monkeypatch.setattr(folders, "_SORTED_AT_ONCE", 2)
    wanted = ["a.ll", "b.bc", "c.ll", "z.ll", "b/a.ll", "b/c/a.ll", "d.ll/a.ll"]
    for name in (*wanted, "a.bc", "a.txt", ".git/a.ll"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "loop").symlink_to(tmp_path)
    assert [os.path.relpath(path, tmp_path) for path in folders.ir_files(str(tmp_path))] == wanted


def test_a_waiting_file_costs_a_few_bytes(tmp_path):
    for number in range(COUNT):
        (tmp_path / f"{number}.ll").touch()
    (jobs, _), kept = bytes_kept(lambda: plan([tmp_path], [Options()]))
    assert len(jobs) == COUNT and kept < 100 * COUNT


def test_a_module_keeps_an_index_and_not_its_functions():
    text = "".join(function(f"{side}_{n}", "ret float %x") for n in range(COUNT) for side in ("src", "tgt"))
    batch, kept = bytes_kept(PairJob(Request([Options()], Selection()), Text("a.ll", text)).open)
    assert len(batch) == COUNT and kept < 300 * 2 * COUNT
    first = batch.functions(0)[0]
    assert {batch.work(index, print).verdict for index in range(100)} == {"correct"}
    assert batch.functions(0)[0] is not first
