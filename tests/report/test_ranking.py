import re

import numpy as np
import pytest
from gapbench.harness.analysis import analyse
from gapbench.harness.commands.report import publish
from gapbench.harness.ranking import standings
from gapbench.harness.report import write_report
from report.made_up_race import sample


def ranking(directory):
    return standings(analyse(directory).judged("gap", 1e-6)).set_index("solver")


def answer(directory):
    """The words in the page's opening box."""
    page = write_report(directory, figure_limit=0).read_text("utf-8")
    box = re.search(r'data-name="gap 1e-6">(.*?)</div>', page, re.DOTALL)[1]
    return " ".join(re.sub("<.*?>", "", box).split())


def test_means_are_over_the_same_cases_with_failures_at_their_limit(race, tmp_path):
    for problem in "abc":
        race.time("slow", 30, problem=problem)
        race.time("steady", 2, problem=problem)
    race.time("fickle", 1, problem="a")
    race.time("fickle", 1, problem="b")
    race.add("fickle", [], "crashed", problem="c")
    race.time("slow", 1, problem="not for all")
    for solver in ("slow", "steady", "fickle"):
        race.add(solver, [sample(1, 0.5)], "stopped", problem="too hard")
    table = ranking(tmp_path)
    assert list(table.index) == ["steady", "fickle", "slow"]
    assert list(table["ratio"]) == pytest.approx(np.cbrt([2 * 2 * 1, 1 * 1 * 50, 30 * 30 * 15]))
    assert list(table["bound"]) == [False, True, False]
    assert set(table["compared"]) == {3}


def test_a_win_within_the_noise_is_a_tie(race, tmp_path):
    timings = {
        "clear": {"fast": [1, 2, 3], "slow": [4, 8, 9]},
        "overlap": {"fast": [1, 2, 3], "slow": [2.5, 9, 9]},
        "a hair apart": {"fast": [1, 1, 1], "slow": [1.01, 1.01, 1.01]},
        "once and close": {"fast": [1], "slow": [1.1]},
        "once and far": {"fast": [1], "slow": [5]},
    }
    for problem, solvers in timings.items():
        for solver, repeats in solvers.items():
            race.time(solver, *repeats, problem=problem)
    assert ranking(tmp_path)[["wins", "ties"]].values.tolist() == [[2, 3], [0, 3]]
    assert "fast is the fastest on 2 of 5 cases, and ties on 3." in answer(tmp_path)


def test_nobody_is_named_the_winner_of_a_dead_heat(race, tmp_path, capsys):
    race.time("one", 1, 2, 3, disturbance=0.5)
    race.time("other", 1.5, 2.5, 3.5)
    words = answer(tmp_path)
    assert "no solver is faster than all others" in words
    assert "one and other tie" in words
    assert "wins" not in words
    publish(tmp_path)
    printed = capsys.readouterr().out
    assert printed.count(" tie ") == 2
    assert "3 of 6 runs were disturbed" in printed


def test_the_answer_says_what_to_use_on_each_kind_of_data(race, tmp_path):
    for problem, n, (one, other) in (("wide", 10, (1, 8)), ("wider", 5, (1, 2)), ("tall", 50, (3, 1))):
        race.time("one", one, problem=problem, n=n)
        race.time("other", other, problem=problem, n=n)
    words = answer(tmp_path)
    mean = "It is 4× as fast as the next, other, in the geometric mean; the cases range from 2× to 8×."
    assert f"Wide data (2 cases): use one. {mean}" in words
    assert "Tall data (1 case): use other. It is 3× as fast as the next, one." in words
    assert "time limit" not in words


@pytest.mark.parametrize(
    ("one", "other", "span", "direction"),
    [
        ((1, 1, 1), (0.5, 2, None), "0.5× to 100×", "larger"),
        ((1, 1, None), (20, 20, 25), "0.25× to 20×", "smaller"),
        ((1, 1, None), (20, None, 25), "0.25× to 100×", "larger or smaller"),
    ],
)
def test_a_mean_lead_is_no_floor_for_its_cases(race, tmp_path, one, other, span, direction):
    for solver, times in {"one": one, "other": other}.items():
        for problem, seconds in zip("abc", times, strict=True):
            if seconds:
                race.time(solver, seconds, problem=problem)
            else:
                race.add(solver, [], "crashed", problem=problem)
    words = answer(tmp_path)
    assert f"from {span}. A failure counts at its time limit, so the lead may be {direction}." in words
    assert "at least" not in words
