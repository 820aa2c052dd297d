"""The suites of the published race, its real data, and the direct calls that the adapters are held to."""

import re
import zipfile
from pathlib import Path

import numpy as np
import pytest
from gapbench.harness.peers import adapters, race, real_data
from gapbench.harness.peers.leads import OURS, PATH_SUFFIX
from gapbench.harness.suite.parsing import parse_suite, read_suite
from gapbench.problems.data import load
from gapbench.solvers import find_solver
from peer_cases import installed

SUITES = sorted(Path(race.__file__).parent.glob("*.toml"))
SHAPES = {
    "rotterdam": (2982, 11),
    "caravan": (5822, 85),
    "wage": (3000, 80),
    "college": (777, 17),
    "leukemia": (72, 3571),
    "gasoline": (60, 401),
    "diabetes64": (442, 64),
    "birthwt": (189, 16),
    "veteran": (137, 8),
    "imdb5k": (5000, 123168),
    "khan": (83, 2308),
    "bikeshare": (8645, 39),
}


@pytest.fixture(autouse=True)
def without_real_data(monkeypatch):
    monkeypatch.delenv("GAPBENCH_DATA", raising=False)


def cases_of(problems):
    return sorted((each.name.removesuffix(PATH_SUFFIX), case) for each in problems for case in each.cases)


def families_of(suite):
    return {problem["name"].partition(": ")[0] for problem in suite["problems"]}


@pytest.mark.parametrize("file", SUITES, ids=lambda file: file.stem)
def test_a_suite_races_auto_first_and_under_the_same_settings_as_the_rest(file):
    suite = parse_suite(read_suite(file))
    assert file.stem in race.FAMILIES
    assert suite.settings == parse_suite(race.merged_suite(race.FAMILIES)).settings
    for problem in suite.problems:
        ours, *peers = problem.solvers
        assert ours.solver == OURS
        assert {find_solver(peer.solver).configured(**peer.settings).outside for peer in peers} == {True}


def test_the_merged_race_has_every_case_and_runs_no_path_twice():
    merged = parse_suite(race.merged_suite(race.FAMILIES)).problems
    apart = [problem for file in SUITES for problem in parse_suite(read_suite(file)).problems]
    assert cases_of(merged) == cases_of(apart)
    lead_ins = {
        each.name: [spec.settings.get("lead_in") for spec in each.solvers if spec.solver == "glmnet"]
        for each in merged
    }
    assert lead_ins["Cox: 2,000 × 50 AR(1) 0.8"] == [2, 0]
    assert lead_ins["Cox: 2,000 × 50 AR(1) 0.8" + PATH_SUFFIX] == [None]


def test_the_quick_race_has_every_family():
    quick, full = race.merged_suite(race.FAMILIES, quick=True), race.merged_suite(race.FAMILIES)
    assert families_of(quick) == families_of(full)
    assert len(quick["problems"]) < len(full["problems"]) / 2


def test_make_peers_obtains_each_file_that_a_suite_reads():
    named = {
        name for file in SUITES for name in re.findall(r"GAPBENCH_DATA}/(.*)\"", file.read_text("utf-8"))
    }
    assert named == {f"{name}.npz" for name in real_data.SETS}


@pytest.mark.parametrize("name", real_data.SETS)
def test_an_obtained_set_has_its_published_shape(name):
    file = real_data.FOLDER / f"{name}.npz"
    if not file.exists():
        pytest.skip(f"`make peers` obtains {name}")
    assert load(file).X.shape == SHAPES[name]


def test_without_micromamba_the_python_packages_sets_are_still_obtained(tmp_path, monkeypatch):
    def pip_download(command, check):
        folder = command[command.index("--dest") + 1]
        folder.mkdir()
        with zipfile.ZipFile(folder / "islp.whl", "w") as wheel:
            for name, text in {
                "xtrain": "a,b\n1,2",
                "xtest": "a,b\n3,4",
                "ytrain": "x\n5",
                "ytest": "x\n6",
            }.items():
                wheel.writestr(f"ISLP/data/Khan_{name}.csv", text)

    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(real_data.subprocess, "run", pip_download)
    present = {"bikeshare", "caravan", "college", "wage"}
    for name in present:
        (tmp_path / f"{name}.npz").write_text("kept")
    assert set(real_data.obtain(tmp_path)) == SHAPES.keys() - present - {"khan"}
    khan = load(tmp_path / "khan.npz")
    np.testing.assert_array_equal(np.column_stack([khan.X, khan.y]), [[1, 2, 5], [3, 4, 6]])
    assert (tmp_path / "bikeshare.npz").read_text() == "kept"
    assert "Khan et al. 2001" in (tmp_path / "CREDITS.md").read_text()


@pytest.fixture(scope="module")
def comparisons():
    return adapters.comparisons()


@pytest.mark.parametrize(
    "name",
    [
        *("sklearn", "lars", "liblinear", "saga", "newton_cd", "celer", "glmnet", "adelie", "cvxpy"),
        *("sortedl1", "grpreg", "softimpute"),
        pytest.param("skglm", marks=pytest.mark.every_peer),
    ],
)
def test_each_adapter_has_a_direct_call_that_gives_its_answer(name, comparisons):
    installed(find_solver(name))
    own = [each for each in comparisons if each.adapter.name == name]
    assert own
    assert all(adapters.agree(each) for each in own)


def test_a_direct_call_of_another_problem_is_noticed(comparisons):
    (call,) = (lars := next(each for each in comparisons if each.adapter.name == "lars")).calls
    assert not adapters.agree(lars._replace(calls=[lambda X, y, lams: call(X, y, 2 * lams)]))
