"""The options that say what to check and how, which `check` and `reduce` share."""

from argparse import SUPPRESS, ArgumentParser, Namespace
from functools import partial
from typing import Any

from llfp.cli.options import (
    add_arguments_option,
    add_functions_option,
    add_jobs_option,
    add_rules_options,
    positive_number,
    rules_from,
)
from llfp.kernel.options import Options


def add_check_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("inputs", nargs="+", metavar="PATH", help="IR, bitcode, C, C++ or Rust, a folder, or - for standard input")

    group = parser.add_argument_group("what to compare")
    add = group.add_argument
    add_functions_option(group, "--func", "-func")
    add("--passes", "-passes", metavar="PIPELINE", help="run these passes of opt, and check what they change")
    add_arguments_option(group, "opt", "-mtriple=aarch64")
    add("--run-lines", action="store_true", help="take opt's arguments from each file's RUN lines")
    add_arguments_option(group, "clang", "-O2 -ffast-math -Iinclude")
    add_arguments_option(group, "rustc", "-O --edition 2024")
    add("--src-fn", "-src-fn", default="src", metavar="NAME", help="the source function (src)")
    add("--tgt-fn", "-tgt-fn", default="tgt", metavar="NAME", help="the target function (tgt)")
    add_decision_options(parser)


def add_decision_options(parser: ArgumentParser) -> None:
    """Those that `options_from` reads, and `--jobs`."""
    group = parser.add_argument_group("how to decide")
    add = group.add_argument
    add("--timeout", type=positive_number, default=Options.timeout, metavar="SECONDS", help="for one function (10)")
    add(
        "--smt-to", "-smt-to", dest="timeout", type=milliseconds, default=SUPPRESS, metavar="MS", help="the same, in ms"
    )
    add_jobs_option(group)
    add("--max-ulp", type=float, metavar="N", help="the error that a rewrite or an approximation may add")
    add("--disable-poison-input", "-disable-poison-input", action="store_true", help="arguments are never poison")
    undef = partial(add, dest="undef_input", action="store_const")
    undef("--disable-undef-input", "-disable-undef-input", const=False, help="arguments are never undef")
    undef("--enable-undef-input", const=True, help="arguments may be undef, even with --practice")
    add("--practice", action="store_true", help="the readings that LLVM's own passes follow, as one switch")
    add_rules_options(parser)


def milliseconds(text: str) -> float:
    return positive_number(text) / 1000


def options_from(arguments: Namespace) -> Options:
    return Options(
        rules=rules_from(arguments),
        timeout=arguments.timeout,
        max_ulp=arguments.max_ulp,
        poison_inputs=not arguments.disable_poison_input,
        undef_inputs=not arguments.practice if arguments.undef_input is None else arguments.undef_input,
    )


def keywords_from(arguments: Namespace) -> dict[str, Any]:
    """The other keyword arguments of `llfp.check`."""
    return {
        "passes": arguments.passes,
        "opt_arguments": arguments.opt_args,
        "clang_arguments": arguments.clang_args,
        "rustc_arguments": arguments.rustc_args,
        "run_lines": arguments.run_lines,
        "functions": arguments.function,
        "source_function": arguments.src_fn,
        "target_function": arguments.tgt_fn,
        "jobs": arguments.jobs,
    }
