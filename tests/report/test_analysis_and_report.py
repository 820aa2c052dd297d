import math
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from gapbench.harness.analysis import analyse, standings
from gapbench.harness.records import Description, Entry, Outcome, Point, Sample
from gapbench.harness.report import write_report
from gapbench.harness.store import Store


class Race:
    """Fills a store by hand. Every objective has its optimum at 1 and a scale of 2."""

    def __init__(self, directory):
        self.store = Store(directory, "Trial", "gapbench run", {"tol": 1e-6, "tolerances": [1e-3, 1e-6]})
        self.problems, self.solvers = [], []

    def add(self, solver, samples, status="converged", problem="a", repeat=0, convex=True, **outcome):
        if problem not in self.problems:
            self.problems.append(problem)
            facts = ("hash", "squared", "l1", convex, 10, 20, 200, False, True, 1.0, 3, {"n": 10}, ["a note"])
            self.store.describe(Description(problem, len(self.problems), problem, *facts, {"cpu": "Z80"}))
        if solver not in self.solvers:
            self.solvers.append(solver)
        mode = "path" if "points" in outcome else "single"
        entry = Entry(problem, mode, 0.1, solver, repeat, False, 0, self.solvers.index(solver))
        self.store.record(entry, repr(entry), Outcome(status, samples=samples, **outcome))


def sample(seconds, gap, excess=None, **more):
    primal = 1 + 2 * (gap / 2 if excess is None else excess)
    return Sample(seconds, gap, gap, primal, primal - 2 * gap, 2.0, support=4, epochs=seconds * 10, **more)


def path(seconds, gaps, excesses):
    points = [
        Point(0, i, 0.1 ** (i / 2), sample(seconds * (i + 1) / 3, gaps[i], excesses[i])) for i in range(3)
    ]
    return {"samples": [Sample(seconds, max(gaps), 0.0)], "points": points}


@pytest.fixture
def race(tmp_path):
    race = Race(tmp_path)
    yield race
    race.store.close()


def times_of(directory, measure, tolerance):
    return analyse(directory).times.query("measure == @measure and tolerance == @tolerance")


def test_time_to_a_tolerance_is_the_median_first_passage(race, tmp_path):
    for repeat, pace in enumerate([1, 5, 2]):
        race.add(
            "traced", [sample(pace, 1e-2), sample(2 * pace, 1e-4), sample(3 * pace, 1e-7)], repeat=repeat
        )
    assert list(times_of(tmp_path, "gap", 1e-3)["seconds"]) == [4]
    row = analyse(tmp_path).summary.iloc[0]
    assert (row.seconds, row.seconds_min, row.seconds_max, row.repeats) == (6, 3, 15, 3)


def test_a_restarted_solver_is_timed_at_its_loosest_passing_rung(race, tmp_path):
    race.add("ladder", [sample(1, 1e-2, rung=0.1), sample(2, 1e-4, rung=0.01), sample(9, 1e-7, rung=0.001)])
    race.add("ladder", [sample(7, 1e-7, rung=0.001)], repeat=1)
    assert list(times_of(tmp_path, "gap", 1e-3)["seconds"]) == [2]
    assert list(times_of(tmp_path, "gap", 1e-6)["seconds"]) == [8]


def test_suboptimality_borrows_the_best_dual_bound(race, tmp_path):
    race.add("exact", [sample(5, 0.0)])
    race.add("loose dual", [sample(1, 1e-3, excess=1e-7)], "timeout")
    summary = analyse(tmp_path).summary
    assert summary["suboptimality"][1] == pytest.approx(1e-7)
    assert list(times_of(tmp_path, "suboptimality", 1e-6)["ratio"]) == [5, 1]
    assert list(times_of(tmp_path, "gap", 1e-6)["ratio"]) == [1, np.inf]


def test_a_path_is_judged_by_its_worst_point(race, tmp_path):
    race.add("exact", **path(3, [0, 0, 0], [0, 0, 0]))
    race.add("rough", status="stopped", **path(1, [1e-2] * 3, [0, 1e-4, 1e-9]))
    race.add("cut short", [Sample(1, math.inf, 0.0)], "timeout", points=[Point(0, 0, 1.0, sample(1, 0.0))])
    assert analyse(tmp_path).summary["suboptimality"][1] == pytest.approx(1e-4)
    assert list(times_of(tmp_path, "suboptimality", 1e-3)["seconds"]) == [3, 1, np.inf]
    assert "Time so far along the path" in write_report(tmp_path).read_text("utf-8")


def test_one_failed_repeat_fails_the_entry(race, tmp_path):
    race.add("flaky", [sample(1, 1e-7)])
    race.add("flaky", [], "crashed", repeat=1, message="signal 11")
    row = analyse(tmp_path).summary.iloc[0]
    assert (row.status, row.message) == ("crashed", "signal 11")
    assert list(times_of(tmp_path, "gap", 1e-6)["seconds"]) == [np.inf]


def test_standings_count_unfinished_cases_as_losses(race, tmp_path):
    for problem, steady in (("a", 2), ("b", 8), ("c", 1)):
        race.add("steady", [sample(steady, 0.0)], problem=problem)
    race.add("fickle", [sample(1, 0.0)], problem="a")
    for repeat, seconds in enumerate([2, 2, 9]):
        race.add("fickle", [sample(seconds, 0.0)], problem="b", repeat=repeat)
    race.add("fickle", [sample(0.1, 0.5)], "stopped", problem="c")
    table = standings(times_of(tmp_path, "gap", 1e-6))
    assert table[["solver", "reached", "wins", "clear"]].values.tolist() == [
        ["steady", 3, 1, 1],
        ["fickle", 2, 2, 1],
    ]
    assert list(table["ratio"]) == pytest.approx([2, 1])


def test_the_report_is_offline_and_shows_failures(race, tmp_path):
    race.add("good", [sample(1, 1e-2, columns=20), sample(2, 1e-7, columns=4)], peak_memory=123_000_000)
    race.add("broken", [], "error", message="ZeroDivisionError: oops")
    race.add("picky", [], "unsupported", message="needs dense X")
    page = write_report(tmp_path).read_text("utf-8")
    for text in (
        "is the fastest on 1 of 1",
        "oops",
        "needs dense X",
        "123 MB",
        "Z80",
        "Columns still",
        "not finished",
    ):
        assert text in page
    assert not re.search(r'(src|href)="(?!#|data:)', page)
    summary = pd.read_csv(tmp_path / "summary.csv")
    assert list(summary["status"]) == ["converged", "error", "unsupported"]
    assert {"problem", "lam_ratio", "solver", "seconds", "gap"} < set(summary)


def test_a_race_without_any_sample_has_a_report(race, tmp_path):
    race.add("broken", [], "error", message="oops")
    assert "no solver finished" in write_report(tmp_path).read_text("utf-8")


def test_non_convex_problems_are_never_given_a_gap(race, tmp_path):
    race.add("local", [Sample(1, 1e-7, 0.0, 1.2345, -math.inf, 2.0)], convex=False)
    results = write_report(tmp_path).read_text("utf-8").partition("How it was measured")[0]
    words = re.sub(r"<style.*?</style>|<[^>]*>|gapbench", " ", results, flags=re.DOTALL).lower()
    assert "stationarity" in words
    assert "1.2345" in words
    assert "gap" not in words
    assert list(pd.read_csv(tmp_path / "summary.csv")["measure"]) == ["stationarity"]


def test_names_stay_text(race, tmp_path):
    name = "=<b>$\\x$ 名/../"
    race.add(name, [sample(1, 1e-7)], problem=name, message="<b>")
    race.add("_hidden", [sample(2, 1e-7)], problem=name)
    assert "<b>" not in write_report(tmp_path).read_text("utf-8")
    assert pd.read_csv(tmp_path / "summary.csv")["solver"][0] == "'" + name
    for file in (tmp_path / "figures").iterdir():
        text = "".join(ElementTree.parse(file).getroot().itertext())
        assert name in text
        assert "_hidden" in text


def test_figures_are_capped_and_stale_ones_removed(race, tmp_path):
    for problem in "abc":
        race.add("only", [sample(1, 1e-7)], problem=problem)
    write_report(tmp_path)
    (tmp_path / "figures" / "mine.svg").touch()
    assert "2 of the 3 cases are drawn" in write_report(tmp_path, figure_limit=2).read_text("utf-8")
    assert len(list(tmp_path.glob("figures/case-*"))) == 2
    assert (tmp_path / "figures" / "mine.svg").exists()
