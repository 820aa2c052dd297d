"""`gapbench solve`."""

import csv
import sys
import warnings
from argparse import Namespace
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np

from ...solvers import Solver, solve, solve_path
from ..spreadsheet import as_text
from ..suite.building import build
from ..suite.model import SolverSpec
from ..timing.loading import Loaded, locate
from ..timing.task import Entrant
from .flags import suite_of


def main(arguments: Namespace) -> int:
    if not arguments.lam_ratios and not arguments.path and (arguments.penalty or {}).get("name") != "box":
        raise ValueError("say which λ to solve for: --lam-ratio R (λ = R × λmax), or --path")
    suite = suite_of(arguments)
    if len(suite.problems) > 1 or len(suite.problems[0].solvers) > 1:
        raise ValueError("solve fits one model with one solver; lists of options are for `gapbench run`")
    (spec,), tol = suite.problems, suite.settings.tol
    solver = _solver(spec.solvers[0])
    problem, dataset = build(spec)
    for note in dataset.notes:
        print(note, file=sys.stderr)

    fits = []
    # A miss is reported below, and what a solver prints must not end up in the CSV.
    with warnings.catch_warnings(action="ignore"), redirect_stdout(sys.stderr):
        for mode, ratios in spec.cases:
            lams = problem.lambda_max() * np.array(ratios)
            if mode == "single":
                fit = solve(problem, float(lams[0]), solver, tol)
                fits.append((ratios[0], fit.coef, fit.intercept, fit.gap))
            else:
                path = solve_path(problem, lams, solver, tol, warm_start=mode == "path")
                fits += zip(ratios, path.coefs, path.intercepts, path.gaps, strict=True)

    outputs = ["coefficient"]
    if len(problem.coef_shape) > 1:
        tasks = arguments.target if len(arguments.target or ()) > 1 else range(1, problem.coef_shape[1] + 1)
        outputs = [str(name) for name in (tasks if problem.classes is None else problem.classes)]
    header = [name if len(fits) == 1 else f"{name} at {ratio:.6g}" for ratio, *_ in fits for name in outputs]
    features = dataset.feature_names or [str(number + 1) for number in range(problem.n_features)]
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(["feature", *map(as_text, header)])
    if problem.intercept:
        writer.writerow(["(intercept)", *np.hstack([intercept for _, _, intercept, _ in fits]).tolist()])
    coefs = np.column_stack([coef for _, coef, _, _ in fits]) + 0.0  # no −0
    writer.writerows([as_text(name), *row.tolist()] for name, row in zip(features, coefs, strict=True))

    worst, measure = max(gap for *_, gap in fits), "gap" if problem.convex else "stationarity residual"
    verdict = "" if worst <= tol else f", which misses the tolerance of {tol:g}"
    print(f"λmax = {problem.lambda_max():.6g}; {measure} {worst:.1e}{verdict}", file=sys.stderr)
    return 0 if worst <= tol else 1


def _solver(spec: SolverSpec) -> Solver:
    source, name = locate(spec.solver)
    loaded = Loaded(source)
    names = [name] if source.built_in else [each for each in loaded.solvers if name in ("", each)]
    if len(names) != 1:
        offered = ", ".join(loaded.solvers) or "no solver"
        raise ValueError(
            f"name one solver, as FILE.py:NAME; {Path(str(source.where)).name} defines {offered}"
        )
    return loaded.solver(Entrant(names[0], source, names[0], spec.settings))
