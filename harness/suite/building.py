"""Turning a problem's table into a `Problem`."""

from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...problems import LOSSES, PENALTIES, Problem, SparseCompletion
from ...problems.arrays import as_floats, as_sample_weight, unknown
from ...problems.data import RESPONSE_OF_LOSS, TRUTH_OF_PENALTY, Dataset, generate, load, standardized
from ...problems.data.checks import listing
from ...problems.data.designs import DESIGNS
from ...problems.data.products import with_products
from ...problems.data.readers.events import event_note, shown
from ...problems.designs import as_matrix
from ..plugins import installed, split_reference
from .model import ProblemSpec
from .own_models import call_users, model_from, names_in
from .parsing import ARRAY_OPTIONS, OWN_KEYS
from .tables import under
from .unpenalized import with_unpenalized

LOW_RANK_TASKS = 10


def build(spec: ProblemSpec) -> tuple[Problem, Dataset]:
    recipe = spec.recipe
    with nullcontext() if "file" in recipe else under(spec.name):  # a reader names its file itself
        made = _source(recipe, {key: value for key, value in recipe.items() if key not in OWN_KEYS})
    with under(spec.name):
        if isinstance(made, Problem):
            if "unpenalized" in recipe:
                raise ValueError(
                    "a Problem keeps its own penalty; give that a weight of 0 for each unpenalised column"
                )
            return made, Dataset(made.stored, made.y)
        if made.completion:
            return Problem.completion(made.y), made
        made = _transformed(_weighted(made, recipe), recipe)
        X = made.X
        if "order" in recipe and isinstance(X, np.ndarray):
            X = np.asarray(X, order=recipe["order"])
        loss, penalty = dict(recipe["loss"]), _penalty_table(recipe["penalty"], made)
        if "unpenalized" in recipe:
            penalty = with_unpenalized(penalty, recipe["unpenalized"], made)
        _check_response(made, loss["name"])
        model = model_from("loss", loss), model_from("penalty", penalty)
        arguments = X, made.y, *model, recipe.get("intercept", True), made.weights, made.offset
        if loss["name"] in LOSSES and penalty["name"] in PENALTIES:
            problem = Problem(*arguments)
        else:
            problem = call_users("its model", lambda: Problem(*arguments))
        if "generator" not in recipe:
            made = replace(made, notes=(*made.notes, *_response_notes(problem, made)))
        return problem, made


def _source(recipe: Mapping[str, Any], arguments: dict[str, Any]) -> Dataset | Problem:
    generator = recipe.get("generator")
    made = recipe.get("file", recipe.get("data"))
    if generator in DESIGNS:
        made = generate(generator, **_generator_defaults(recipe) | arguments)
    elif generator is not None:
        made = call_users("its generator", _users_generator(generator), **arguments)
    elif not isinstance(made, Problem | SparseCompletion | Dataset | tuple | list):
        return load(made, **arguments)
    elif given := arguments.keys() & {"y_file", "transpose", "annotations", "weights", "offset", "exposure"}:
        raise ValueError(
            f"{min(given)} is for a file or a DataFrame; with arrays, give sample_weight or a Problem"
        )
    if isinstance(made, Problem):
        return made
    if isinstance(made, SparseCompletion) or (
        isinstance(made, Dataset) and hasattr(made.y, "tocsr") and made.completion
    ):
        raise ValueError(
            "a race keeps dense iterates, so it cannot take a sparse completion; give a dense Y with NaN"
        )
    if not isinstance(made, Dataset):
        if not isinstance(made, tuple | list) or len(made) != 2:
            raise ValueError(f"expected (X, y), a Dataset or a Problem, not {type(made).__name__}")
        made = Dataset(*made)
    return made


def _weighted(dataset: Dataset, recipe: Mapping[str, Any]) -> Dataset:
    if recipe.get("sample_weight") is None:
        return dataset
    if dataset.weights is not None:
        raise ValueError("give weights or sample_weight, but not both")
    return replace(dataset, weights=as_sample_weight(_array(recipe["sample_weight"]), np.shape(dataset.X)[0]))


def _transformed(dataset: Dataset, recipe: Mapping[str, Any]) -> Dataset:
    if recipe.get("products"):
        dataset = with_products(replace(dataset, X=as_matrix(dataset.X)))
    if recipe.get("standardize"):
        ours = "file" in recipe  # any other X may be the caller's
        dataset = dataset if ours else replace(dataset, X=as_matrix(dataset.X))
        dataset = standardized(dataset, center=recipe.get("intercept", True), copy=not ours)
    return dataset


def _check_response(dataset: Dataset, loss: str) -> None:
    y = np.asarray(dataset.y)
    if y.dtype.kind == "U" and y.ndim == 1 and loss in LOSSES.keys() - {"logistic", "multinomial"}:
        labels = np.unique(y).tolist()
        advice = "logistic" if len(labels) == 2 else "multinomial"
        raise ValueError(
            f"the target holds text ({listing(labels)}), which the {loss} loss cannot fit; "
            f"to classify, give --loss {advice}"
        )


def _response_notes(problem: Problem, dataset: Dataset) -> list[str]:
    """Which value of the response counts as 1: the signs of the coefficients depend on it."""
    if problem.loss.name == "logistic" and problem.classes is not None:
        other, modelled = map(shown, problem.classes)
        rival = "the rest" if dataset.event else repr(other)
        return [f"the model gives the probability of {dataset.event or modelled!r}, against {rival}"]
    y = np.asarray(dataset.y)
    if problem.loss.name == "cox" and y.ndim == 2 and dataset.event is None:
        status = y[:, 1].astype(float)
        return [event_note(shown(status.max()), status == status.max())]
    return []


def _generator_defaults(recipe: Mapping[str, Any]) -> dict[str, Any]:
    """The kind of response and truth that the loss and the penalty are made for."""
    loss, penalty = recipe["loss"]["name"], recipe["penalty"]["name"]
    defaults = {
        "response": RESPONSE_OF_LOSS.get(loss, "gaussian"),
        "truth": TRUTH_OF_PENALTY.get(penalty, "sparse"),
    }
    if penalty == "group" and (loss == "multinomial" or recipe.get("tasks", 1) != 1):
        defaults["truth"] = "sparse"  # each row of β is a group
    if penalty == "nuclear" and recipe.get("response", defaults["response"]) == "gaussian":
        return {**defaults, "tasks": LOW_RANK_TASKS}
    return {**defaults, "order": recipe.get("order", "F")}


def _users_generator(reference: Any) -> Any:
    if callable(reference):
        return reference
    if parts := split_reference(reference):
        file, name = Path(parts[0]), parts[1] or "generate"
        functions = {key: each for key, each in names_in("generator", file).items() if callable(each)}
        if name not in functions:
            raise unknown(f"function in {file.name} named", name, functions)
        return functions[name]
    return call_users("its generator", installed("problems")[reference].load)


def _penalty_table(given: Mapping[str, Any], dataset: Dataset) -> dict[str, Any]:
    table = {key: _array(value) if key in ARRAY_OPTIONS else value for key, value in given.items()}
    p = np.shape(dataset.X)[-1]
    if table["name"] == "group":
        groups = table.get("groups", dataset.groups)
        if isinstance(groups, int) and groups < 1:
            raise ValueError(f"groups must be a size of at least 1, or a label for each column, not {groups}")
        table["groups"] = np.arange(p) // groups if isinstance(groups, int) else groups
    if table["name"] == "box" and dataset.scaling:
        # Bounds are in the columns' own units, like the coefficients that `solve` prints.
        for key in table.keys() & {"lower", "upper"}:
            if np.shape(table[key]) in ((), (p,)):
                table[key] = as_floats(table[key], key) * dataset.scaling.scales
    if table["name"] == "generalized" and "D" not in table:
        from scipy.sparse import eye_array

        table["D"] = (eye_array(p - 1, p, k=1) - eye_array(p - 1, p)).tocsr()
    return table


def _array(value: Any) -> Any:
    """An array that a suite gives in place, or as the name of a Matrix Market or plain text file."""
    if not isinstance(value, str):
        return value
    if value.endswith(".mtx"):
        from scipy.io import mmread

        return mmread(value)
    return np.loadtxt(value, delimiter="," if value.endswith(".csv") else None, encoding="utf-8-sig")
