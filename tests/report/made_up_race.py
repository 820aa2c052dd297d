from gapbench.harness.records import Description, Entry, Outcome, Point, Sample
from gapbench.harness.store import Store

ODD_NAME = "=<b>$\\x$ %{y}|_&名/../</script>"


class Race:
    """Fills a store by hand. Every objective has its optimum at 1 and a scale of 2."""

    def __init__(self, directory, tolerances=(1e-3, 1e-6)):
        self.store = Store(
            directory, "Trial", "gapbench run", {"tol": 1e-6, "tolerances": tolerances, "timing": "trace"}
        )
        self.problems, self.solvers = [], []

    def add(
        self,
        solver,
        samples,
        status="converged",
        problem="a",
        repeat=0,
        convex=True,
        n=10,
        lam=0.1,
        **outcome,
    ):
        if problem not in self.problems:
            self.problems.append(problem)
            facts = ("hash", "squared", "l1", convex, 10, 20, 200, False, True, 1.0, 3, {"n": n}, ["a note"])
            self.store.describe(
                Description(problem, len(self.problems), problem.split(":")[0], *facts, {"cpu": "Z80"})
            )
        if solver not in self.solvers:
            self.solvers.append(solver)
        mode = "path" if "points" in outcome else "single"
        entry = Entry(problem, mode, lam, solver, repeat, False, round(1 / lam), self.solvers.index(solver))
        self.store.record(entry, repr(entry), Outcome(status, samples=samples, **outcome))


def sample(seconds, gap, excess=None, **more):
    primal = 1 + 2 * (gap / 2 if excess is None else excess)
    return Sample(seconds, gap, gap, primal, primal - 2 * gap, 2.0, support=4, epochs=seconds * 10, **more)


def path(seconds, gaps, excesses):
    points = [
        Point(0, i, 0.1 ** (i / 2), sample(seconds * (i + 1) / 3, gaps[i], excesses[i])) for i in range(3)
    ]
    return {"samples": [Sample(seconds, max(gaps), 0.0)], "points": points}
