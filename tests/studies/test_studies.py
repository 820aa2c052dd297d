"""Each verdict follows made-up measurements either way, and the studies run end to end."""

import numpy as np
import pandas as pd
import pytest
from gapbench.harness.studies.__main__ import SUITES, main
from gapbench.harness.studies.claims import STUDIES
from gapbench.harness.studies.evidence import beats
from gapbench.harness.studies.suites import decoy
from gapbench.harness.suite.parsing import parse_suite, read_suite


def order(true):
    costs = {"cyclic": (10, 90), "random": (20, 40), "greedy": (2, 4)}
    return pd.DataFrame(
        {"design": "d", "correlation": rho, "solver": name, "epochs": k**sign, "seconds": k**-sign}
        for sign in [1.0 if true else -1.0]
        for name, epochs in costs.items()
        for rho, k in zip((0, 0.9), epochs, strict=True)
    )


def proximal(true):
    seconds, share = (1, 0.9) if true else (4, 1.1)
    columns = {"solver": ["cyclic", "ista", "fista"], "seconds": [seconds, 9, 2]}
    return pd.DataFrame(
        {"problem": "p", "lam_ratio": 0.1, "excess ÷ bound": [np.nan, share, share]} | columns
    )


def zeros(true):
    columns = {"model": ["lasso", "ridge", "lasso"], "solver": ["subgradient", "ista", "ista"]}
    return pd.DataFrame(columns | {"p": 9, "zeros": [0, 0, 5] if true else [1, 1, 0]})


def savings(true):
    solvers = ["cold", "warm", "safe screening", "full sweeps", "active set", "strong rule"]
    return pd.DataFrame({"shape": "s", "solver": solvers, "seconds": [4, 2, 1] * 2 if true else 1})


def lars(true):
    columns = {"solver": ["lars", "sklearn", "naive", "covariance"], "seconds": [5 if true else 1, 2, 9, 3]}
    return pd.DataFrame({"shape": "s", "correlation": 0, "tolerance": 0.1, "status": "converged"} | columns)


def fused(true):
    return pd.DataFrame(
        {
            "l1_ratio": [0.5, 1, 0.5],
            "solver": ["cyclic", "cyclic", "admm"],
            "status": ["timeout"] + ["converged" if true else "timeout"] * 2,
            "gap": 0.1,
            "excess": [0.1, 0, 0],
            "late_progress": 0 if true else 0.01,  # slow is not stuck
        }
    )


def recovery(true):
    rows = [(0.5, "lasso", 10, 0.1), (0.5, "lasso", 99, 1), (1.5, "lasso", 99, 0), (1.5, "MCP", 99, 0.9)]
    table = pd.DataFrame(rows, columns=["irrepresentable", "penalty", "n", "recovered"])
    return table.assign(certified=1, recovered=table["recovered"] if true else 1 - table["recovered"])


def outcomes(name, table):
    return {verdict.outcome for verdict in STUDIES[name].judge(table)}


@pytest.mark.parametrize("name", STUDIES)
def test_every_verdict_can_go_either_way(name):
    assert outcomes(name, globals()[name](True)) == {"holds"}
    assert outcomes(name, globals()[name](False)) == {"fails"}


@pytest.mark.parametrize(
    ("ours", "theirs", "outcome"),
    [
        ([(1, 1.2)], [(2, 1.8)], "holds"),
        ([(1, 1.9)], [(2, 1.8)], "fails"),  # the repeats overlap
        ([(1, 1)], [(1.05, 1.05)], "fails"),
        ([(1, 1)], [(np.inf, np.inf)], "holds"),
        ([(np.inf, np.inf)], [(np.inf, np.inf)], "undecided"),
        ([(1, 1), (3, 3)], [(2, 2), (2, 2)], "mixed"),
    ],
)
def test_a_win_must_be_clear(ours, theirs, outcome):
    table = pd.DataFrame(
        {"case": case, "solver": name, "seconds": median, "seconds_min": end, "seconds_max": end}
        for name, times in (("a", ours), ("b", theirs))
        for case, (median, end) in enumerate(times)
    )
    assert beats("", table, ["case"], ["a"], ["b"], "seconds").outcome == outcome


def test_what_was_not_certified_decides_nothing():
    assert outcomes("recovery", recovery(True).assign(certified=0.9)) == {"undecided"}
    assert outcomes("lars", lars(True).assign(status="unsupported")) == {"undecided"}


@pytest.mark.parametrize("wanted", [0.5, 1.5])
def test_the_decoy_has_its_irrepresentable_number(wanted):
    data = decoy.generate(n=50_000, p=8, support=4, irrepresentable=wanted, noise=1, seed=0)
    true = data.true_coef != 0
    leanings = np.linalg.lstsq(data.X[:, true], data.X[:, ~true])[0]
    assert np.abs(np.sign(data.true_coef[true]) @ leanings).max() == pytest.approx(wanted, abs=0.03)
    assert data.X.std(axis=0) == pytest.approx(1, abs=0.02)


def test_each_study_ships_a_suite():
    assert {file.stem for file in SUITES.glob("*.toml")} == set(STUDIES)
    assert all(parse_suite(read_suite(file)).problems for file in SUITES.glob("*.toml"))


def test_a_study_from_suite_to_summary(tmp_path):
    (tmp_path / "proximal.toml").write_text(
        'repeats = 1\nintercept = false\nlam_ratios = [0.1]\nsolvers = ["cyclic", "ista", "fista"]\n'
        '[[problems]]\ngenerator = "ar1"\nn = 40\np = 20\nsupport = 4\n'
    )
    main(["proximal", "--suites", str(tmp_path), "--out", str(tmp_path)])
    assert "| FISTA keeps to its 1/k² bound | holds |" in (tmp_path / "summary.md").read_text("utf-8")
    shares = pd.read_csv(tmp_path / "proximal/table.csv", index_col="solver")["excess ÷ bound"]
    assert shares[["ista", "fista"]].between(0.001, 1).all()
    assert (tmp_path / "proximal/figure-1.png").read_bytes().startswith(b"\x89PNG")


def test_an_unknown_study_is_named(capsys):
    with pytest.raises(SystemExit):
        main(["lasr"])
    assert "'lasr'" in capsys.readouterr().err
