from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from gapbench.harness.cli import main as gapbench
from gapbench.harness.peers import table
from gapbench.harness.suite.parsing import parse_suite, read_suite
from gapbench.solvers import find_solver

SUITES = sorted(Path(str(files("gapbench.harness.peers"))).glob("*.toml"))


def tables_of(**cases):
    rows = [
        ("lasso", problem, "0.1", "gap", 1e-6, solver, seconds)
        for problem, times in cases.items()
        for solver, seconds in times.items()
    ]
    return table.markdown(
        pd.DataFrame(rows, columns=[*table.CASE, "measure", "tolerance", "solver", "seconds"])
    )


def test_ratios_are_against_each_cases_fastest_peer():
    text = tables_of(
        a={"auto": 0.001, "celer": 0.008, "lars": 0.02},
        b={"auto": 0.004, "celer": np.inf, "lars": 0.002},
        c={"auto": 0.001, "celer": np.inf},
    )
    assert "| lasso | 3 | **2** (0.5) |" in text
    assert "| a | 0.1 | **8** | 20 | 1 | 8 |" in text
    assert "| b | 0.1 | > | **2** | 4 | 0.5 |" in text
    assert "| c | 0.1 | > |  | 1 |  |" in text


def test_a_case_that_ours_did_not_finish_is_never_dropped():
    text = tables_of(a={"auto": 0.001, "lars": 1.0}, b={"auto": np.inf, "lars": 1.0})
    assert "| lasso | 2 | **0** (0) |" in text


@pytest.mark.parametrize("file", SUITES, ids=lambda file: file.stem)
def test_a_packaged_suite_races_auto_against_peers_without_the_real_data(file, monkeypatch):
    monkeypatch.delenv("GAPBENCH_DATA", raising=False)
    for problem in parse_suite(read_suite(file)).problems:
        *peers, ours = problem.solvers
        assert ours.solver == table.OURS
        assert {find_solver(peer.solver).configured(**peer.settings).outside for peer in peers} == {True}


def test_from_a_race_to_its_tables(tmp_path, capsys):
    suite = tmp_path / "tiny.toml"
    suite.write_text(
        'timing = "call"\ntolerances = [1e-3]\nrepeats = 1\nlam_ratios = [0.1]\npath = { count = 3 }\n'
        'solvers = [{ name = "sklearn", screening = [true, false] }, "auto"]\n'
        '[[problems]]\nname = "small"\ngenerator = "ar1"\nn = 30\np = 10\n'
    )
    assert gapbench(["run", str(suite), "--out", str(tmp_path / "out")]) == 0
    capsys.readouterr()
    table.main([str(tmp_path / "out")])
    rows = [line.strip("| ").split(" | ") for line in capsys.readouterr().out.splitlines() if "|" in line]
    assert rows[2][:2] == ["tiny", "2"]
    assert rows[3][:4] == ["Problem", "λ/λmax", "sklearn", "auto"]
    _, _, peer, ours, ratio, *_ = rows[5]
    assert float(ratio) == pytest.approx(float(peer.strip("*")) / float(ours), rel=0.02)
