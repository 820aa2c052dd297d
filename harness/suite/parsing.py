"""Checking a suite's tables and expanding their grids. Each mistake is reported under its key."""

import inspect
import os
import tomllib
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from ...problems import LOSSES, PENALTIES
from ...problems.arrays import unknown
from ...problems.data import generate, load
from ...problems.data.designs import DESIGNS
from ...solvers import Solver
from ..plugins import installed, split_reference
from .model import Case, ProblemSpec, SolverSpec, Suite, labelled
from .settings import SETTINGS, as_list, flag, positive, read_settings, whole

DEFAULT_SUITE = Path(__file__).with_name("default.toml")
DEFAULT_SOLVERS = ["auto", "cyclic", "random", "greedy", "ista", "fista", "sklearn"]
DEFAULT_RATIOS = [0.1, 0.01]
LARGEST_GRID, LONGEST_PATH = 100_000, 10_000

MODEL_KEYS = ("loss", "penalty", "intercept", "standardize", "order")
INHERITED_KEYS = (*MODEL_KEYS, "lam_ratios", "path", "solvers")
SOURCE_KEYS = ("generator", "file", "data")
OWN_KEYS = ("name", "optional", "sample_weight", *SOURCE_KEYS, *INHERITED_KEYS)
READER_KEYS = tuple(inspect.signature(load).parameters)[1:]
ARRAY_OPTIONS = ("weights", "groups", "D", "lower", "upper", "observed", "sample_weight")  # never grids


def read_suite(file: Path) -> dict[str, Any]:
    """A suite's tables, with each file that they name made absolute."""
    with under(str(file)):
        return {"title": file.stem, **anchored(tomllib.loads(file.read_text("utf-8-sig")), file.parent)}


def anchored(value: Any, folder: Path, key: str = "") -> Any:
    if key == "data":
        return value
    if isinstance(value, dict):
        in_solver = key == "solvers"
        return {
            name: each if in_solver and name != "name" else anchored(each, folder, key if in_solver else name)
            for name, each in value.items()
        }
    if isinstance(value, list | tuple) and key not in ARRAY_OPTIONS:
        return [anchored(each, folder, key) for each in value]
    if isinstance(value, Path):
        value = str(value)
    if not isinstance(value, str):
        return value
    is_code = key in ("solvers", "generator") and split_reference(value)
    is_data = key in ("file", *ARRAY_OPTIONS) and not value.startswith(("sklearn:", "openml:"))
    return (
        os.path.abspath(folder / os.path.expanduser(os.path.expandvars(value)))
        if is_code or is_data
        else value
    )


def overridden(table: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """The suite with `changes` holding for all its problems. Naming λ or a path replaces both."""
    dropped = {*changes, *(("lam_ratios", "path") if changes.keys() & {"lam_ratios", "path"} else ())}

    def without(part: Any) -> Any:
        return {key: part[key] for key in part if key not in dropped} if isinstance(part, Mapping) else part

    problems = [without(problem) for problem in as_list(table.get("problems", []))]
    return {**without(table), "problems": problems, **changes}


def parse_suite(table: Mapping[str, Any]) -> Suite:
    _check_keys(table, ("title", "problems", *SETTINGS, *INHERITED_KEYS))
    suite = Suite(str(table.get("title", "race")), read_settings(table), [], [])
    inherited = {key: table[key] for key in INHERITED_KEYS if key in table}
    for number, problem in enumerate(as_list(table.get("problems", [])), 1):
        if not isinstance(problem, Mapping):
            raise ValueError(f"problems must be tables, each under [[problems]], not {problem!r}")
        with under(f"problem {problem['name']!r}" if "name" in problem else f"problem {number}"):
            _add_problems(suite, inherited | dict(problem))
    if not suite.problems:
        raise ValueError("; ".join([*suite.notes, "there are no problems to race: add a [[problems]] table"]))
    for name, count in Counter(problem.name for problem in suite.problems).items():
        if count > 1:
            raise ValueError(f"{count} problems are called {name!r}; give each its own name")
    return suite


def _add_problems(suite: Suite, table: dict[str, Any]) -> None:
    family = str(table.pop("name", None) or _default_name(table))
    _check_source(table)
    file = table.get("file")
    optional = flag("optional", table.pop("optional", False))
    if isinstance(file, str) and os.path.isabs(file) and not os.path.exists(file):
        if not optional:
            raise ValueError(f"there is no file {file}")
        suite.notes.append(f"{family}: skipped, because there is no file {file}")
        return
    solvers = tuple(
        spec for each in as_list(table.pop("solvers", DEFAULT_SOLVERS)) for spec in _solvers(each)
    )
    if not solvers:
        raise ValueError("solvers is empty")
    cases = _cases(table.pop("lam_ratios", None), table.pop("path", None))
    table["loss"] = _models("loss", table.get("loss", "squared"), LOSSES)
    table["penalty"] = _models("penalty", table.get("penalty", "l1"), PENALTIES)

    for recipe, varied in _grid(table, fixed=(*ARRAY_OPTIONS, "data", "target", "exclude", "categorical")):
        for key in recipe.keys() & {"intercept", "standardize", "drop_missing"}:
            flag(key, recipe[key])
        if recipe.get("order", "F") not in ("C", "F"):
            raise ValueError(f"order must be 'C' or 'F', not {recipe['order']!r}")
        plain = _plain(recipe) | _plain(recipe["loss"]) | _plain(recipe["penalty"])
        plain.pop("name")
        for kind in varied.keys() & {"loss", "penalty"}:
            options = _plain(recipe[kind])
            varied[kind] = labelled(options.pop("name"), options)
        # A box has no λ, so one case says it all.
        own = cases or _cases([1.0] if recipe["penalty"]["name"] == "box" else DEFAULT_RATIOS, None)
        place = len(suite.problems)
        suite.problems.append(
            ProblemSpec(labelled(family, varied), family, place, recipe, plain, own, solvers)
        )


def _default_name(table: Mapping[str, Any]) -> str:
    source = table.get("file", table.get("generator"))
    return Path(source).name if isinstance(source, str) else "data"


def _check_source(table: Mapping[str, Any]) -> None:
    if sum(key in table for key in SOURCE_KEYS) != 1:
        _check_keys(table, (*OWN_KEYS, *READER_KEYS, *inspect.signature(generate).parameters))
        raise ValueError("give exactly one of generator and file")
    if "generator" not in table:
        return _check_keys(table, (*OWN_KEYS, *READER_KEYS))
    for generator in as_list(table["generator"]):
        if callable(generator) or split_reference(str(generator)):
            continue  # its own arguments are checked when it is imported
        if generator in DESIGNS:
            _check_keys(table, (*OWN_KEYS, *tuple(inspect.signature(generate).parameters)[1:]))
        elif generator not in (offered := installed("problems")):
            raise unknown("generator", generator, [*DESIGNS, *offered])


def _cases(ratios: Any, paths: Any) -> tuple[Case, ...]:
    given = [] if ratios is None else as_list(ratios.tolist() if isinstance(ratios, np.ndarray) else ratios)
    cases = [Case("single", (positive("lam_ratios", ratio),)) for ratio in given]
    for path in as_list(paths or []):
        with under("path"):
            table = {} if path is True else path
            if not isinstance(table, Mapping):
                raise ValueError(f"give true, or a table such as {{count = 100, ratio = 0.01}}, not {path!r}")
            _check_keys(table, ("count", "ratio", "warm_start"))
            for each, _ in _grid(table):
                count, ratio = (
                    whole("count", each.get("count", 100)),
                    positive("ratio", each.get("ratio", 0.01)),
                )
                if ratio >= 1 or not 2 <= count <= LONGEST_PATH:
                    raise ValueError(f"ratio must be below 1, and count from 2 to {LONGEST_PATH:,}")
                mode = "path" if flag("warm_start", each.get("warm_start", True)) else "cold path"
                cases.append(Case(mode, tuple(np.geomspace(1, ratio, count).tolist())))
    if len({(mode, grid[-1]) for mode, grid in cases}) < len(cases):
        raise ValueError("lam_ratios or path has the same ratio twice")
    return tuple(cases)


def _solvers(given: Any) -> Iterator[SolverSpec]:
    table = dict(given) if isinstance(given, Mapping) else {"name": given}
    name, label = table.pop("name", None), table.pop("label", None)
    if not isinstance(name, str | Solver):
        raise ValueError(
            f"solvers holds names, files, @solver functions, or tables with a name, not {given!r}"
        )
    for settings, varied in _grid(table):
        yield SolverSpec(name, settings, None if label is None else labelled(str(label), varied))


def _models(kind: str, given: Any, known: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Each loss or penalty as a table of its name and options."""
    tables = []
    for each in as_list(given):
        if isinstance(each, tuple(known.values())):
            each = {
                "name": getattr(each, "name", None),
                **{name: getattr(each, name) for name in inspect.signature(type(each)).parameters},
            }
        table = dict(each) if isinstance(each, Mapping) else {"name": each}
        if (name := str(table.get("name")).lower()) not in known:
            raise unknown(kind, table.get("name"), known)
        with under(kind):
            _check_keys(table, ("name", *inspect.signature(known[name]).parameters))
        tables += [options for options, _ in _grid(table | {"name": name}, fixed=ARRAY_OPTIONS)]
    return tables


def _grid(
    table: Mapping[str, Any], fixed: Collection[str] = ()
) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
    """Each combination of the table's lists, and the part of it that varies."""
    axes = {key: value for key, value in table.items() if isinstance(value, list) and key not in fixed}
    for key in (key for key, values in axes.items() if not values):
        raise ValueError(f"{key} is an empty list")
    if prod(map(len, axes.values())) > LARGEST_GRID:
        raise ValueError(f"the lists in {', '.join(axes)} make more than {LARGEST_GRID:,} combinations")
    for values in product(*axes.values()):
        chosen = dict(zip(axes, values, strict=True))
        yield {**table, **chosen}, {key: value for key, value in chosen.items() if len(axes[key]) > 1}


def _plain(table: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in table.items() if isinstance(value, str | int | float)}


def _check_keys(table: Mapping[str, Any], known: Collection[str]) -> None:
    for key in table:
        if key in SETTINGS and key not in known:
            raise ValueError(f"{key} holds for the whole race: put it above the first [[problems]]")
        if key not in known:
            raise unknown("key", key, known)


@contextmanager
def under(where: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{where}: {error}") from error
