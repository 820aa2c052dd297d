"""`gapbench compare`, on stores with known times."""

from contextlib import closing

import numpy as np
from command_line import gapbench
from gapbench.harness.comparison import compare
from gapbench.harness.records import Description, Entry, Outcome, Sample
from gapbench.harness.store import Store, read_results

SOLVERS = "abcdef"


def stored(directory, seed, slowed=1.0, lost="", cpu="one", disturbance=0.0, data="hash"):
    """Five repeats of each solver, with 4% of noise; `slowed` applies to the first."""
    rng = np.random.default_rng(seed)
    directory.mkdir()
    with closing(Store(directory, "race", "", {"tol": 1e-6, "timeout": 10, "repeats": 5})) as store:
        shape = (5, 5, 25, False, True, 1.0, None)
        store.describe(Description("p", 0, "p", data, "squared", "l1", True, *shape, {}, [], {"cpu": cpu}))
        for place, solver in enumerate(SOLVERS):
            for repeat in range(5):
                seconds = (slowed if place == 0 else 1) * rng.lognormal(-3, 0.04)
                status = "stopped" if solver == lost else "converged"
                outcome = Outcome(status, samples=[Sample(seconds, 1e-7, 0)], disturbance=disturbance)
                store.record(
                    Entry("p", "single", 0.1, solver, repeat, False, 0, place), f"{solver}{repeat}", outcome
                )
        store.finish()
    return directory


def test_no_false_alarm_and_no_missed_slowdown(tmp_path):
    for trial in range(10):
        old = read_results(stored(tmp_path / f"old{trial}", 2 * trial))
        new = read_results(stored(tmp_path / f"new{trial}", 2 * trial + 1, slowed=1.3))
        table = compare(old, new, threshold=1.1)
        assert list(table["verdict"]) == ["slower"] + ["no change"] * 5
        assert table["low"][0] < 1.3 < table["high"][0]


def test_exit_codes_and_caveats(tmp_path):
    old = stored(tmp_path / "old", 0)
    same = gapbench("compare", old, stored(tmp_path / "same", 1), cwd=tmp_path)
    assert same.returncode == 0
    assert "note:" not in same.stdout

    worse = gapbench(
        "compare", old, stored(tmp_path / "new", 2, lost="c", cpu="two", disturbance=0.5), cwd=tmp_path
    )
    assert worse.returncode == 1
    for words in ("lost convergence", "the machines differ: cpu one → two", "disturbed by other load"):
        assert words in worse.stdout

    other = gapbench("compare", old, stored(tmp_path / "other", 3, data="changed"), cwd=tmp_path)
    assert other.returncode == 2
    assert "no case in common" in other.stderr
