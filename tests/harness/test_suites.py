"""Reading suites, and building every kind of problem from one."""

import numpy as np
import pytest
from command_line import PROBLEM, example, write
from gapbench.harness.cli import main
from gapbench.harness.suite.building import build
from gapbench.harness.suite.parsing import DEFAULT_SUITE, overridden, parse_suite, read_suite
from gapbench.problems import LOSSES, PENALTIES


def parsed(folder, *parts):
    return parse_suite(read_suite(write(folder / "suite.toml", *parts)))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("timout = 3" + PROBLEM, ["'timout'", "timeout"]),
        ("tol = -1" + PROBLEM, ["tol must be a positive number"]),
        ("repeats = 1.5" + PROBLEM, ["repeats must be a whole number"]),
        ("timing = 'wall'" + PROBLEM, ["timing", "'call'"]),
        ("jobs = 100000" + PROBLEM, ["100000 cores"]),
        ("solvers = ['cylic']" + PROBLEM, ["'cylic'", "cyclic"]),
        ("solvers = ['ista', 'ista']" + PROBLEM, ["'ista' is listed twice"]),
        ("solvers = ['absent.py']" + PROBLEM, ["absent.py"]),
        ("solvers = [{name = 'fista', restrat = true}]" + PROBLEM, ["'restrat'", "restart"]),
        (PROBLEM + "corelation = 0.5", ["problem 'small'", "'corelation'", "correlation"]),
        (PROBLEM + "timeout = 5", ["timeout", "above the first [[problems]]"]),
        (PROBLEM + "lam_ratios = ['a']", ["lam_ratios"]),
        (PROBLEM + "path = {cout = 5}", ["path", "'cout'", "count"]),
        (PROBLEM + "path = {ratio = 2}", ["ratio must be below 1"]),
        (PROBLEM + "penalty = 'lasso1'", ["penalty", "lasso1"]),
        (PROBLEM + "penalty = {name = 'mcp', gama = 2}", ["'gama'", "gamma"]),
        (PROBLEM + "intercept = 'no'", ["intercept must be true or false"]),
        (PROBLEM + "seed = []", ["seed is an empty list"]),
        (PROBLEM + "file = 'a.csv'", ["exactly one of generator and file"]),
        (PROBLEM + PROBLEM, ["2 problems are called 'small'"]),
        ("[[problems]]\nfile = 'absent.csv'", ["there is no file", "absent.csv"]),
        ("[[problems]]\ngenerator = 'ar2'", ["'ar2'", "ar1"]),
        ("tol = ", ["suite.toml"]),
        ("", ["no problems"]),
    ],
)
def test_a_mistake_is_named(tmp_path, capsys, text, words):
    assert main(["run", str(write(tmp_path / "suite.toml", text)), "--out", str(tmp_path / "out")]) == 2
    message = capsys.readouterr().err
    assert all(word in message for word in words), message


def test_grids_and_inheritance(tmp_path):
    suite = parsed(
        tmp_path,
        """
        lam_ratios = [0.5]
        solvers = ["ista", {name = "fista", restart = [true, false]}]
        [[problems]]
        generator = "ar1"
        n = [10, 20]
        penalty = {name = "elastic_net", l1_ratio = [0.1, 0.9]}
        path = {count = 3, ratio = 0.25, warm_start = [true, false]}
        """,
    )
    assert [problem.name for problem in suite.problems] == [
        f"ar1(n={n}, penalty=elastic_net(l1_ratio={ratio}))" for n in (10, 20) for ratio in (0.1, 0.9)
    ]
    first = suite.problems[0]
    assert first.cases == (("single", (0.5,)), ("path", (1, 0.5, 0.25)), ("cold path", (1, 0.5, 0.25)))
    assert [solver.settings for solver in first.solvers] == [{}, {"restart": True}, {"restart": False}]


def test_flags_hold_for_every_problem():
    suite = parse_suite(overridden(read_suite(DEFAULT_SUITE), {"lam_ratios": [0.3], "solvers": ["ista"]}))
    assert {problem.cases for problem in suite.problems} == {(("single", (0.3,)),)}
    assert {solver.solver for problem in suite.problems for solver in problem.solvers} == {"ista"}


def test_files_are_relative_expanded_and_optional(tmp_path, monkeypatch):
    (tmp_path / "sets").mkdir()
    write(tmp_path / "sets" / "a.csv", "u,v,w\n1,0,1\n0,1,2\n1,3,4\n")
    monkeypatch.setenv("SETS", "sets")
    suite = parsed(
        tmp_path,
        """
        [[problems]]
        file = "${SETS}/a.csv"
        target = "w"
        standardize = true
        order = "C"
        [[problems]]
        file = "${SETS}/b.csv"
        optional = true
        """,
    )
    (spec,), (note,) = suite.problems, suite.notes
    problem, _ = build(spec)
    assert problem.X.flags.c_contiguous
    np.testing.assert_allclose(problem.X.std(axis=0), 1)
    assert "b.csv: skipped" in note


@pytest.mark.parametrize(
    ("loss", "penalty"),
    [*((loss, "l1") for loss in LOSSES), *(("squared", penalty) for penalty in PENALTIES)],
)
def test_every_loss_and_penalty_gets_its_own_kind_of_data(loss, penalty):
    table = {"generator": "independent", "n": 40, "p": 10, "loss": loss, "penalty": penalty}
    problem, dataset = build(parse_suite({"problems": [table]}).problems[0])
    assert (problem.loss.name, problem.penalty.name) == (loss, penalty)
    assert dataset.true_coef.shape == problem.coef_shape


def test_a_users_generator_takes_its_own_keys(tmp_path):
    write(
        tmp_path / "own.py", "import numpy as np\ndef stairs(size):\n    return np.tri(size), np.arange(size)"
    )
    suite = parsed(tmp_path, "[[problems]]\ngenerator = 'own.py:stairs'\nsize = [3, 4]")
    assert [build(spec)[0].n_features for spec in suite.problems] == [3, 4]
    with pytest.raises(ValueError, match="size"):
        build(parsed(tmp_path, "[[problems]]\ngenerator = 'own.py:stairs'\nsizes = 3").problems[0])


def test_an_installed_generator_goes_by_its_name(tmp_path, monkeypatch):
    (info := tmp_path / "shapes-1.0.dist-info").mkdir()
    write(info / "METADATA", "Metadata-Version: 2.1\nName: shapes\nVersion: 1.0")
    write(info / "entry_points.txt", "[gapbench.problems]\nramp = shapes_module:ramp")
    write(tmp_path / "shapes_module.py", "def ramp(top):\n    return [[0], [1], [top]], [0, 1, 2]")
    monkeypatch.syspath_prepend(tmp_path)
    (spec,) = parsed(tmp_path, "[[problems]]\ngenerator = 'ramp'\ntop = 7").problems
    assert build(spec)[0].X.tolist() == [[0], [1], [7]]


def test_the_manuals_suite(tmp_path):
    suite = parsed(tmp_path, example("suites.md", "toml"))
    assert [(problem.name, len(problem.cases)) for problem in suite.problems] == [
        ("wide(p=1000)", 3),
        ("wide(p=10000)", 3),
    ]
