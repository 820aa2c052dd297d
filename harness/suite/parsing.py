"""Checking a suite's tables and expanding their grids. Each mistake is reported under its key."""

import inspect
import os
import tomllib
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ...problems.arrays import unknown
from ...problems.data import generate, load
from ...problems.data.designs import DESIGNS
from ...problems.data.readers.formats.catalogues import PREFIXES
from ...solvers import Solver
from ..plugins import installed, split_reference
from .lambdas import CASE_OF_KEY, LAMBDA_KEYS, read_cases
from .model import BENCHOPT, ProblemSpec, SolverSpec, Suite, labelled
from .own_models import BUILT_IN, model_class
from .settings import SETTINGS, as_list, flag, read_settings
from .tables import check_keys, grid, under

DEFAULT_SUITE = Path(__file__).with_name("default.toml")
DEFAULT_SOLVERS = ["auto", "cyclic", "random", "greedy", "ista", "fista", "sklearn"]
DEFAULT_RATIOS = [0.1, 0.01]

MODEL_KEYS = ("loss", "penalty", "intercept", "standardize", "order", "unpenalized")
INHERITED_KEYS = (*MODEL_KEYS, *LAMBDA_KEYS, "solvers")
SOURCE_KEYS = ("generator", "file", "data")
OWN_KEYS = ("name", "optional", "sample_weight", "products", *SOURCE_KEYS, *INHERITED_KEYS)
READER_KEYS = tuple(inspect.signature(load).parameters)[1:]
ARRAY_OPTIONS = ("weights", "groups", "D", "lower", "upper", "observed", "sample_weight")  # never grids
COLUMN_LISTS = ("target", "exclude", "categorical", "annotations", "unpenalized")  # nor are these


def read_suite(file: Path) -> dict[str, Any]:
    """A suite's tables, with each file that they name made absolute. A bare name may be a suite of ours."""
    if not file.is_file() and str(file) in (each.stem for each in DEFAULT_SUITE.parent.glob("*.toml")):
        file = DEFAULT_SUITE.with_stem(file.name)
    with under(str(file)):
        return {"title": file.stem, **anchored(tomllib.loads(file.read_text("utf-8-sig")), file.parent)}


def anchored(value: Any, folder: Path, key: str = "") -> Any:
    if key == "data":
        return value
    if isinstance(value, dict):
        if key == "solvers":  # its other keys are parameters, whatever they are called
            paths = {"name": "solvers", "python": "solvers.python"}
            return value | {name: anchored(value[name], folder, paths[name]) for name in paths.keys() & value}
        # A problem's `weights` is a column, and a penalty's is an array.
        columns = {"weights"} & value.keys() if key == "problems" and "generator" not in value else set()
        return {
            name: each if name in columns else anchored(each, folder, key if name == "name" else name)
            for name, each in value.items()
        }
    if isinstance(value, list | tuple) and key not in ARRAY_OPTIONS:
        return [anchored(each, folder, key) for each in value]
    if isinstance(value, Path):
        value = str(value)
    if not isinstance(value, str):
        return value
    if key == "solvers" and value.startswith(BENCHOPT):
        return f"{BENCHOPT}{anchored(value.removeprefix(BENCHOPT), folder, key)}"
    if key == "solvers.python" and "/" in value:  # a bare name is looked up on PATH
        key = "file"
    is_code = key in ("solvers", "generator", *BUILT_IN) and split_reference(value)
    is_data = key in ("file", "y_file", *ARRAY_OPTIONS) and not value.startswith(PREFIXES)
    return (
        os.path.abspath(folder / os.path.expanduser(os.path.expandvars(value)))
        if is_code or is_data
        else value
    )


def overridden(table: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """The suite with `changes` holding for all its problems. Naming any λ or path replaces them all."""
    dropped = {*changes, *(LAMBDA_KEYS if changes.keys() & LAMBDA_KEYS else ())}

    def without(part: Any) -> Any:
        return {key: part[key] for key in part if key not in dropped} if isinstance(part, Mapping) else part

    problems = [without(problem) for problem in as_list(table.get("problems", []))]
    return {**without(table), "problems": problems, **changes}


def parse_suite(table: Mapping[str, Any]) -> Suite:
    check_keys(table, ("title", "problems", *SETTINGS, *INHERITED_KEYS))
    suite = Suite(str(table.get("title", "race")), read_settings(table), [], [])
    inherited = {key: table[key] for key in INHERITED_KEYS if key in table}
    for number, problem in enumerate(as_list(table.get("problems", [])), 1):
        if not isinstance(problem, Mapping):
            raise ValueError(f"problems must be tables, each under [[problems]], not {problem!r}")
        with under(f"problem {problem['name']!r}" if "name" in problem else f"problem {number}"):
            # `lams` and `lam_ratios` say one thing in two ways, so either replaces both.
            replaced = dict.fromkeys(CASE_OF_KEY) if problem.keys() & CASE_OF_KEY else {}
            _add_problems(suite, inherited | replaced | dict(problem))
    if not suite.problems:
        raise ValueError("; ".join([*suite.notes, "there are no problems to race: add a [[problems]] table"]))
    for name, count in Counter(problem.name for problem in suite.problems).items():
        if count > 1:
            raise ValueError(f"{count} problems are called {name!r}; give each its own name")
    return suite


def _add_problems(suite: Suite, table: dict[str, Any]) -> None:
    family = str(table.pop("name", None) or _default_name(table))
    _check_source(table)
    optional = flag("optional", table.pop("optional", False))
    for file in (table.get("file"), table.get("y_file")):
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
    cases = read_cases({key: table.pop(key, None) for key in LAMBDA_KEYS})
    table["loss"] = _models("loss", table.get("loss", "squared"))
    table["penalty"] = _models("penalty", table.get("penalty", "l1"))

    for recipe, varied in grid(table, fixed=(*ARRAY_OPTIONS, "data", *COLUMN_LISTS)):
        for key in recipe.keys() & {"intercept", "standardize", "drop_missing", "transpose", "products"}:
            flag(key, recipe[key])
        if recipe.get("order", "F") not in ("C", "F"):
            raise ValueError(f"order must be 'C' or 'F', not {recipe['order']!r}")
        plain = _plain(recipe) | _plain(recipe["loss"]) | _plain(recipe["penalty"])
        plain.pop("name")
        for kind in varied.keys() & {"loss", "penalty"}:
            options = _plain(recipe[kind])
            varied[kind] = labelled(Path(options.pop("name")).name, options)
        # A box has no λ, so one case says it all.
        own = cases or read_cases(
            {"lam_ratios": 1.0 if recipe["penalty"]["name"] == "box" else DEFAULT_RATIOS}
        )
        place = len(suite.problems)
        suite.problems.append(
            ProblemSpec(labelled(family, varied), family, place, recipe, plain, own, solvers)
        )


def _default_name(table: Mapping[str, Any]) -> str:
    source = table.get("file", table.get("generator"))
    return Path(source).name if isinstance(source, str) else "data"


def _check_source(table: Mapping[str, Any]) -> None:
    if sum(key in table for key in SOURCE_KEYS) != 1:
        check_keys(table, (*OWN_KEYS, *READER_KEYS, *inspect.signature(generate).parameters))
        raise ValueError("give exactly one of generator and file")
    if "generator" not in table:
        return check_keys(table, (*OWN_KEYS, *READER_KEYS))
    for generator in as_list(table["generator"]):
        if callable(generator) or split_reference(str(generator)):
            continue  # its own arguments are checked when it is imported
        if generator in DESIGNS:
            check_keys(table, (*OWN_KEYS, *tuple(inspect.signature(generate).parameters)[1:]))
        elif generator not in (offered := installed("problems")):
            raise unknown("generator", generator, [*DESIGNS, *offered])


def _solvers(given: Any) -> Iterator[SolverSpec]:
    table = dict(given) if isinstance(given, Mapping) else {"name": given}
    name, label = table.pop("name", None), table.pop("label", None)
    if not isinstance(name, str | Solver):
        raise ValueError(
            f"solvers holds names, files, @solver functions, or tables with a name, not {given!r}"
        )
    for settings, varied in grid(table):
        yield SolverSpec(name, settings, None if label is None else labelled(str(label), varied))


def _models(kind: str, given: Any) -> list[dict[str, Any]]:
    """Each loss or penalty as a table of its name and options."""
    tables, known = [], BUILT_IN[kind]
    for each in as_list(given):
        if isinstance(each, tuple(known.values())):
            each = {
                "name": getattr(each, "name", None),
                **{name: getattr(each, name) for name in inspect.signature(type(each)).parameters},
            }
        table = dict(each) if isinstance(each, Mapping) else {"name": each}
        name = str(table.get("name"))
        name, chosen = name.lower() if name.lower() in known else name, model_class(kind, name)
        with under(kind):
            check_keys(table, ("name", *inspect.signature(chosen).parameters))
        tables += [options for options, _ in grid(table | {"name": name}, fixed=ARRAY_OPTIONS)]
    return tables


def _plain(table: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in table.items() if isinstance(value, str | int | float)}
