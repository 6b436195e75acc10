# ruff: noqa: F821
import os

import lit.formats

config.name = "examples"
config.suffixes = [".ll"]
config.test_format = lit.formats.ShTest()
config.environment["PATH"] = os.environ["PATH"]
# As in LLVM's own suite, -Dopt=COMMAND chooses what `opt` means.
config.substitutions.append((r"(?<![\w/-])opt\b", lit_config.params.get("opt", "opt")))
