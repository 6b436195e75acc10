"""`--llvm`, which every command that works on IR takes."""

import os
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Iterator
from contextlib import contextmanager

from llfp.ir.toolchain import FOLDER_VARIABLE


def add_llvm_option(parser: ArgumentParser) -> None:
    help_ = f"take opt, clang, llvm-dis and llc from this bin folder (${FOLDER_VARIABLE}, or the newest on PATH)"
    parser.add_argument("--llvm", type=_folder, metavar="FOLDER", help=help_)


def _folder(path: str) -> str:
    if not os.path.isdir(path):
        raise ArgumentTypeError(f"{path!r} is not a folder")
    return os.path.abspath(path)


@contextmanager
def chosen_llvm(folder: str | None) -> Iterator[None]:
    """The choice goes through the environment, which every tool and worker reads."""
    before = os.environ.get(FOLDER_VARIABLE, "")
    os.environ[FOLDER_VARIABLE] = folder or before
    try:
        yield
    finally:
        os.environ[FOLDER_VARIABLE] = before
