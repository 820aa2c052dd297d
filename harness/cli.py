"""The command line. A command's module is imported only when it runs, so that --help is instant."""

import argparse
import os
import re
import shlex
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from .suite.settings import SETTINGS

BAD_INPUT, INTERRUPTED = 2, 130
WITH_OPTIONS = "NAME[,KEY=VALUE...]"


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    arguments = _parser().parse_args(argv)
    arguments.command_line = shlex.join(["gapbench", *argv])
    import sqlite3

    try:
        code: int = import_module(f".commands.{arguments.command}", __package__).main(arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:  # the reader, such as `head`, has all that it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (ValueError, OSError, MemoryError, sqlite3.DatabaseError) as error:
        subject = "the results store: " if isinstance(error, sqlite3.DatabaseError) else ""
        print(f"gapbench: {subject}{str(error) or type(error).__name__}", file=sys.stderr)
        return BAD_INPUT
    return code


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="gapbench",
        description="Race sparse-regression solvers, and certify each answer with a duality gap.",
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")

    run = command("run", "race solvers on a suite or on your data, and write a report")
    run.add_argument("suite", nargs="?", type=Path, metavar="SUITE.toml", help="default: the built-in suite")
    run.add_argument("--data", metavar="FILE", help="race on this file, or on sklearn:NAME or openml:NAME")
    _add_problem_flags(run)
    run.add_argument(
        "--solver",
        dest="solvers",
        action="append",
        type=_with_options,
        metavar="NAME|FILE.py",
        help="repeatable; parameters follow after commas, as in cyclic,screening=true",
    )
    run.add_argument("--out", type=Path, default=Path("results"), metavar="DIR", help="default: results")
    run.add_argument("--fresh", action="store_true", help="time everything again, reusing no stored run")
    run.add_argument("--scheduler", metavar="ADDRESS", help="race on this Dask cluster")
    _add_settings(run, *SETTINGS)

    solve = command("solve", "fit one model, and print its coefficients as CSV")
    solve.add_argument("data", metavar="FILE")
    _add_problem_flags(solve)
    solve.add_argument(
        "--solver",
        dest="solvers",
        type=_with_options,
        default="auto",
        metavar="NAME|FILE.py",
        help="default: auto",
    )
    _add_settings(solve, "tol")

    report = command("report", "write a results folder's report again, from its store")
    report.add_argument("directory", type=Path, metavar="DIR")
    report.add_argument("--all-figures", action="store_true", help="draw every case of a large race")

    compare = command("compare", "compare two results folders, and fail on a regression")
    compare.add_argument("old", type=Path, metavar="OLD")
    compare.add_argument("new", type=Path, metavar="NEW")
    compare.add_argument(
        "--threshold",
        type=float,
        default=1.1,
        metavar="RATIO",
        help="the least slowdown that matters (default: 1.1)",
    )

    check = command("check", "try your solver on small and awkward problems")
    check.add_argument("solver", type=_with_options, metavar="NAME|FILE.py")
    _add_settings(check, "tol", "warmup")
    check.add_argument("--timeout", type=float, default=2.0, help="seconds for each problem (default: 2)")

    command("list", "show the solvers, and the losses and penalties that each supports")
    return parser


def _add_problem_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the problem").add_argument
    columns: dict[str, Any] = {"action": "append", "metavar": "COLUMN"}
    switch: dict[str, Any] = {"action": "store_true", "default": None}
    add("--target", **columns, help="the response; give two for Cox (time, event), or several for multi-task")
    add("--exclude", **columns, help="leave this column out; repeatable")
    add("--categorical", **columns, help="one-hot encode this column; repeatable")
    add("--sheet", help="the sheet of a workbook")
    add("--drop-missing", **switch, help="drop rows with a missing value or a stray word")
    add("--standardize", **switch, help="give each column unit variance")
    add("--no-intercept", dest="intercept", action="store_false", default=None, help="fit no intercept")
    add("--loss", type=_with_options, metavar=WITH_OPTIONS, help="default: squared")
    add(
        "--penalty",
        type=_with_options,
        metavar=WITH_OPTIONS,
        help="such as elastic_net,l1_ratio=0.9; default: l1",
    )
    add(
        "--lam-ratio",
        dest="lam_ratios",
        action="append",
        type=float,
        metavar="R",
        help="λ ÷ λmax; repeatable",
    )
    add(
        "--path",
        nargs="?",
        const=True,
        type=_options,
        metavar="KEY=VALUE,...",
        help="a whole path; default: count=100,ratio=0.01,warm_start=true",
    )


def _add_settings(parser: argparse.ArgumentParser, *names: str) -> None:
    add = parser.add_argument_group("settings").add_argument
    for name in names:
        default, facts = SETTINGS[name].default, SETTINGS[name].metadata
        how = {"action": "append", "type": float} if facts["kind"] is tuple else {"type": facts["kind"]}
        add(f"--{name}", **how, help=facts["meaning"] + (f" (default: {default})" if default else ""))


def _with_options(text: str) -> dict[str, Any]:
    name, *options = re.split(r",\s*(?=\w+=)", text, maxsplit=1)
    return {"name": name, **_options("".join(options))}


def _options(text: str) -> dict[str, Any]:
    """KEY=VALUE,... with TOML's values; a bare word is text."""
    import tomllib

    options = {}
    for option in filter(None, re.split(r",\s*(?=\w+=)", text)):
        key, equals, value = option.partition("=")
        if not equals:
            raise argparse.ArgumentTypeError(f"expected KEY=VALUE, not {option!r}")
        try:
            options[key] = tomllib.loads(f"value = {value}")["value"]
        except tomllib.TOMLDecodeError:
            options[key] = value
    return options
