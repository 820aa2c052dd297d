"""Each solver, each loss and penalty, and paths."""

from collections import deque
from functools import cache
from itertools import islice

from gapbench.problems import certify
from gapbench.solvers import find_solver, lambda_grid, solve_path, solver_names

from .common import MODELS, STORAGES, _Measured, model

TOL = 1e-6
LOOSER_TOL = {"subgradient": 0.1, "saga": 0.01}  # these would take seconds or more to reach TOL
MOST_STEPS = 20_000


@cache
def _rehearse(solver_name: str, name: str, storage: str) -> tuple[float, int, float]:
    """The tolerance to ask for, the steps and the epochs that give a certified answer."""
    solver, (problem, lam) = find_solver(solver_name), model(name, storage)
    tol = LOOSER_TOL.get(solver_name, TOL)
    for asked in [tol] if solver.yields else solver.tolerances:
        for steps, iterate in enumerate(islice(solver.iterates(problem.fresh(), lam, asked), MOST_STEPS), 1):
            if certify(problem, lam, iterate.coef, iterate.intercept).gap <= tol:
                unreported = steps if solver.yields else float("nan")
                return asked, steps, unreported if iterate.epochs is None else iterate.epochs
    raise RuntimeError(f"{solver_name} did not reach {tol} on {name}")


class _ToTolerance(_Measured):
    """Replays the steps of a certified rehearsal, so that the certificate is off the clock."""

    def prepare(self, solver_name: str, name: str, storage: str) -> None:
        self.solver = find_solver(solver_name)
        self.problem, self.lam = model(name, storage)
        self.asked, self.steps, self.epochs = _rehearse(solver_name, name, storage)

    def work(self) -> object:
        return deque(islice(self.solver.iterates(self.problem.fresh(), self.lam, self.asked), self.steps), 1)

    def track_epochs(self, *parameters: object) -> float:
        return float(self.epochs)

    track_epochs.unit = "epochs"  # type: ignore[attr-defined]


class Solver(_ToTolerance):
    """Every installed solver, on the first of the models that it supports: for most, the lasso."""

    params = (tuple(solver_names()), tuple(STORAGES))
    param_names = ("solver", "storage")

    def setup(self, solver_name: str, storage: str) -> None:
        solver = find_solver(solver_name)
        supported = (name for name in MODELS if not solver.refusal(model(name, storage)[0]))
        if solver.missing() or not (name := next(supported, None)):
            raise NotImplementedError(f"{solver_name} is not installed, or takes no {storage} design")
        self.prepare(solver_name, name, storage)


class Model(_ToTolerance):
    """`auto` on every loss and penalty."""

    params = (tuple(MODELS), tuple(STORAGES))
    param_names = ("model", "storage")

    def setup(self, name: str, storage: str) -> None:
        self.prepare("auto", name, storage)


class Path(_Measured):
    """The whole public call, for 100 values of λ."""

    params = (("lasso", "logistic", "group"), tuple(STORAGES))
    param_names = ("model", "storage")

    def setup(self, name: str, storage: str) -> None:
        self.problem, _ = model(name, storage)
        self.lams = lambda_grid(self.problem, ratio=0.05)
        self.work()

    def work(self) -> object:
        return solve_path(self.problem.fresh(), self.lams, tol=TOL)
