"""`llfp check`."""

from argparse import ArgumentParser, Namespace
from contextlib import closing
from dataclasses import replace
from typing import Any

import llfp
from llfp.cli.check_options import add_check_options, keywords_from, options_from
from llfp.cli.output import say_json
from llfp.cli.progress import Progress
from llfp.cli.report import Report, add_report_options
from llfp.errors import InputError
from llfp.kernel.options import Options

_USAGE = """\
llfp check [options] FILE.ll                 @src against @tgt (also @src_NAME, @src1)
       llfp check [options] BEFORE.ll AFTER.ll      functions of the same name
       llfp check [options] FOLDER                  each X.src.ll with X.tgt.ll, each .ll with @src
       llfp check [options] --passes PIPELINE FILE...   each function that opt changes
       llfp check [options] FILE.c --clang-args -O2     what that compilation does (FILE.rs: --rustc-args -O)"""
_EPILOG = "exit status: 0 all correct or allowed, 1 something incorrect, 2 bad input or usage, 3 something undecided"


def configure(parser: ArgumentParser) -> None:
    parser.usage, parser.epilog = _USAGE, _EPILOG
    add_check_options(parser)
    add = add_report_options(parser).add_argument
    add("--compare", action="store_true", help="give the verdict under each rival semantics")
    add("--unneeded-flags", action="store_true", help="name the source's flags that a right pair does not need")
    add("--dump-smt", metavar="FOLDER", help="save each solver query there")
    add = parser.add_argument_group("general proofs, for a review").add_argument
    add("--all-formats", action="store_true", help="check each pair in every format, as a table")
    add("--precondition", action="store_true", help="for a wrong pair, find a condition under which it is right")
    add("--markdown", action="store_true", help="print what to paste into a pull request")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run on the Dask cluster at this address")


def execute(arguments: Namespace) -> int:
    options = replace(options_from(arguments), unneeded_flags=arguments.unneeded_flags, dump_smt=arguments.dump_smt)
    is_general = arguments.all_formats or arguments.precondition or arguments.markdown
    if is_general and arguments.compare:
        raise InputError("--compare goes with none of --all-formats, --precondition and --markdown")
    if arguments.markdown and (arguments.json or "-" in (arguments.junit, arguments.write_baseline)):
        raise InputError("--markdown needs standard output to itself, so it does not go with --json or an output `-`")
    report = Report(arguments)
    with Progress("checking") as progress:
        keywords = keywords_from(arguments)
        keywords |= {"scheduler": arguments.scheduler, "on_error": report.add_error, "on_progress": progress.update}
        keywords["on_skip"] = report.by_file.add_skip
        (_compare if arguments.compare else _generalise if is_general else _check)(arguments, options, keywords, report)
    return report.finish()


def _check(arguments: Namespace, options: Options, keywords: dict[str, Any], report: Report) -> None:
    with closing(llfp.check(*arguments.inputs, options=options, **keywords)) as results:
        report.show(results)


def _generalise(arguments: Namespace, options: Options, keywords: dict[str, Any], report: Report) -> None:
    from llfp.cli.folds import show_folds

    keywords |= {"all_formats": arguments.all_formats, "precondition": arguments.precondition, "with_ir": True}
    with closing(llfp.check(*arguments.inputs, options=options, **keywords)) as results:
        show_folds(results, arguments, options, report)


def _compare(arguments: Namespace, options: Options, keywords: dict[str, Any], report: Report) -> None:
    from llfp.cli.rivals import RivalsTable

    table = RivalsTable(report.stream)
    with closing(llfp.compare(*arguments.inputs, options=options, **keywords)) as comparisons:
        for compared in comparisons:
            known = report.add(compared.result)
            if not arguments.json:
                table.add(compared)
                continue
            rivals = {name: {"verdict": each.verdict, "reason": each.reason} for name, each in compared.rivals.items()}
            effects = {"rivals": rivals, "outlawed_by": compared.outlawed_by, "permitted_by": compared.permitted_by}
            say_json(report.record(compared.result, known) | effects)
    table.finish()
