"""The flags that describe a problem, and `gapbench solve`."""

import argparse
from pathlib import Path
from typing import Any

from .common import WITH_OPTIONS, Commands, add_settings, command, key_values, with_options


def add_commands(commands: Commands) -> None:
    solve = command(commands, "solve", "fit one model, and print its coefficients or its predictions as CSV")
    solve.add_argument("data", metavar="FILE")
    add_problem_flags(solve).add_argument(
        "--cv",
        nargs="?",
        const=10,
        type=int,
        metavar="FOLDS",
        help="choose λ by cross-validation; default: 10 folds",
    )
    add = solve.add_argument_group("using the model").add_argument
    add(
        "--one-se",
        action="store_true",
        default=None,
        help="take the largest λ within one standard error of the best",
    )
    add("--seed", type=int, help="shuffles the folds; default: 0")
    add(
        "--plot",
        type=Path,
        metavar="FILE.pdf|svg|png",
        help="draw the coefficient path, and the error curve of --cv",
    )
    add(
        "--predict", metavar="NEW_FILE", help="print predictions for these rows, in place of the coefficients"
    )
    add("--predict-sheet", metavar="SHEET", help="the sheet, or the R object, that holds the new rows")
    solve.add_argument(
        "--solver",
        dest="solvers",
        type=with_options,
        default="auto",
        metavar="NAME|FILE.py",
        help="default: auto",
    )
    add_settings(solve, "tol")


def add_problem_flags(parser: argparse.ArgumentParser) -> argparse._MutuallyExclusiveGroup:
    """Returns the flags that give λ, of which one may be used."""
    group = parser.add_argument_group("the problem")
    add = group.add_argument
    columns: dict[str, Any] = {"action": "append", "metavar": "COLUMN"}
    switch: dict[str, Any] = {"action": "store_true", "default": None}
    add("--target", **columns, help="the response; give two for Cox (time, event), or several for multi-task")
    add("--y-file", metavar="FILE", help="read the target, and any weights or offset, from this file")
    add("--transpose", **switch, help="the data has a column for each sample, and a row for each feature")
    add("--annotations", **columns, help="with --transpose, a column that is no sample, or none; repeatable")
    add("--weights", metavar="COLUMN", help="the weight of each row")
    add("--offset", metavar="COLUMN", help="added to the linear predictor, with no coefficient")
    add("--exposure", metavar="COLUMN", help="such as person-years; its logarithm is the offset")
    add("--unpenalized", **columns, help="put no penalty on this column, or on its categories; repeatable")
    add("--exclude", **columns, help="leave this column out; repeatable")
    add("--categorical", **columns, help="one-hot encode this column; repeatable")
    add("--sheet", help="the sheet of a workbook, or the object in an R file")
    add("--header", action=argparse.BooleanOptionalAction, help="whether the first row names the columns")
    add("--sep", metavar="CHARACTER", help="what separates the columns; also tab or space")
    add("--decimal", metavar="MARK", help="the decimal mark, . or ,; the other then marks thousands")
    add("--encoding", help="of a text file; default: UTF-8, UTF-16 or Windows-1252")
    add(
        "--event",
        metavar="VALUE",
        help="the status that is the event (Cox), or the class to model (logistic)",
    )
    add("--drop-missing", **switch, help="drop rows with a missing number or a stray word")
    add("--standardize", **switch, help="give each column unit variance")
    add("--no-intercept", dest="intercept", action="store_false", default=None, help="fit no intercept")
    add("--loss", type=with_options, metavar=WITH_OPTIONS, help="a name, or FILE.py:NAME; default: squared")
    add(
        "--penalty",
        type=with_options,
        metavar=WITH_OPTIONS,
        help="such as elastic_net,l1_ratio=0.9, or FILE.py:NAME; default: l1",
    )
    lam_flags = group.add_mutually_exclusive_group()
    add_lam = lam_flags.add_argument
    add_lam("--lam", dest="lams", action="append", type=float, metavar="L", help="λ itself; repeatable")
    add_lam(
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
        type=key_values,
        metavar="KEY=VALUE,...",
        help="a whole path; default: count=100,ratio=0.01,warm_start=true; or list its λ: 'lams=[1,0.1]'",
    )
    return lam_flags
