import math

import numpy as np
import pytest
from gapbench.harness.analysis import analyse, standings, verdicts
from gapbench.harness.records import Point, Sample
from report.made_up_race import path, sample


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
        ["steady", 3, 1, 0],
        ["fickle", 2, 2, 0],
    ]
    assert list(table["ratio"]) == pytest.approx([2, 1])


def test_a_win_is_clear_only_if_repeated_and_no_rival_overlaps(race, tmp_path):
    timings = {
        "clear": {"fast": [1, 2, 3], "slow": [4, 8, 9]},
        "tied": {"fast": [1, 2, 3], "slow": [4, 4, 5], "erratic": [2.5, 9, 9]},
        "once": {"fast": [1], "slow": [5]},
        "alone": {"slow": [4, 5]},
    }
    for problem, solvers in timings.items():
        for solver, repeats in solvers.items():
            for repeat, seconds in enumerate(repeats):
                race.add(solver, [sample(seconds, 0.0)], problem=problem, repeat=repeat)
    table = verdicts(times_of(tmp_path, "gap", 1e-6))
    assert list(table["lead"]) == [4, 2, 5, np.inf]
    assert list(table["clear"]) == [True, False, False, True]
    assert list(table.loc[table["tied"], "rival"]) == ["erratic"]
