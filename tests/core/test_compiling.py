"""What depends on how kernels compile. Each test starts a Python of its own."""

import os
import pty
import subprocess
import sys
from typing import NamedTuple

import numba
import numpy as np
import pytest
from gapbench.harness.cli import main
from gapbench.problems.jit import kernel_type

COPY = """
import sys, numpy as np
from numba.core import event
from gapbench.problems.memory import copy_into
with event.install_recorder("numba:compile") as compiled:
    for kind in sys.argv[1:]:
        target = np.zeros(3, kind)
        copy_into(target, np.array([1, 2, 3], kind))
        assert target.tolist() == [1, 2, 3]
print("compiled" if compiled.buffer else "cached")
"""
ROUTES = """
import numpy as np
from scipy import sparse
from gapbench.problems import *
from gapbench.solvers import lambda_grid, solve, solve_path
rng = np.random.default_rng(0)
X = rng.normal(size=(37, 101)) * (rng.random((37, 101)) < 0.6)
y = X[:, :5].sum(axis=1) + rng.normal(size=37)
def check(problem, **route):
    assert solve_path(problem, lambda_grid(problem, 20, 0.01), **route).converged
"""


def python(script, cache, *arguments, **variables):
    environment = os.environ | variables | ({"NUMBA_CACHE_DIR": str(cache)} if cache else {})
    command = [sys.executable, "-c", script, *arguments]
    return subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)


def output(process):
    text = process.communicate()[0].strip()
    assert process.returncode == 0
    return text


def test_processes_that_compile_different_signatures_at_once_all_get_cached(tmp_path):
    kinds = ["f8", "f4", "i2"]
    assert [output(each) for each in [python(COPY, tmp_path, kind) for kind in kinds]] == ["compiled"] * 3
    assert output(python(COPY, tmp_path, *kinds)) == "cached"


def test_a_damaged_cache_file_is_compiled_and_written_again(tmp_path):
    kinds = ["f8", "f4", "i2"]
    output(python(COPY, tmp_path, *kinds))
    truncated, empty, flipped = (path for path in tmp_path.rglob("*") if path.is_file())
    truncated.write_bytes(truncated.read_bytes()[:-20])
    empty.write_bytes(b"")
    flipped.write_bytes(flipped.read_bytes()[:500] + b"\0" * 8 + flipped.read_bytes()[508:])
    assert [output(python(COPY, tmp_path, *kinds)) for _ in range(2)] == ["compiled", "cached"]


def test_kernels_run_where_no_cache_can_be_written(tmp_path, monkeypatch, capsys):
    (tmp_path / "file").touch()  # nothing can be made below it, even by root
    nowhere = tmp_path / "file" / "home"
    assert output(python(COPY, nowhere, "f8", HOME=str(nowhere), XDG_CACHE_HOME=str(nowhere))) == "compiled"
    monkeypatch.setattr("gapbench.harness.commands.compile.cache_folder", lambda _: nowhere / "kernels")
    assert main(["compile"]) == 2 and "set NUMBA_CACHE_DIR" in capsys.readouterr().err


def test_a_numba_of_another_version_does_without_the_private_hooks(tmp_path):
    script = f"""
import numba
numba.__version__ = "0.999.0"
from gapbench.problems.jit import hooks
assert "pipeline_class" not in hooks.OUTERMOST
{ROUTES}
check(Problem(X, y), scan="exact")
"""
    output(python(script, tmp_path))


def test_no_kernel_indexes_out_of_bounds():
    script = f"""{ROUTES}
for scan in "quantised", "gram":
    check(Problem(X, y, penalty=ElasticNet(0.5)), scan=scan)
for inner in "active_set", "naive":
    check(Problem(sparse.csc_array(X), y), scan="exact", inner=inner)
for inner in "active_set", "owlqn":
    check(Problem(X, y > 0, Logistic()), scan="exact", inner=inner)
from gapbench.problems.memory import copy_into
try:
    copy_into(np.empty(3), np.empty(2))
except IndexError:
    print("checked")
"""
    assert output(python(script, None, NUMBA_BOUNDSCHECK="1")) == "checked"


@pytest.mark.parametrize(("patience", "terminal", "notices"), [(0, True, 1), (1000, True, 0), (0, False, 0)])
def test_a_long_compile_says_so_once_and_only_on_a_terminal(tmp_path, patience, terminal, notices):
    script = f"from gapbench.solvers import compile_notice\ncompile_notice.PATIENCE = {patience}\n{COPY}"
    reader, writer = pty.openpty() if terminal else os.pipe()
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", script, "f8", "f4"], env=environment, stdout=writer, stderr=writer)
    said = os.read(reader, 10_000).decode()
    assert "compiled" in said and said.count("gapbench is compiling") == notices


def test_after_gapbench_compile_a_first_solve_compiles_nothing(monkeypatch):
    monkeypatch.setattr("gapbench.harness.commands.compile.PENALTIES", {"l1": {}})
    monkeypatch.setattr("gapbench.harness.commands.compile.STORAGES", ("sparse", "float64", "float32"))
    assert main(["compile", "--loss", "squared"]) == 0
    script = f"""{ROUTES}
from numba.core import event
X = rng.normal(size=(300, 4000))
with event.install_recorder("numba:compile") as compiled:
    for stored in X, np.asfortranarray(X), sparse.csc_array(X * (X > 2)), X[:, :20], X.T[:, :150], np.float32(X):
        check(Problem(stored, stored[:, :5].sum(axis=1) + rng.normal(size=stored.shape[0])))
    for stored in X, np.asfortranarray(X), sparse.csc_array(X * (X > 2)):
        solve(Problem(stored, X[:, 0], penalty=ElasticNet(0)), 0.1)
        problem = Problem(stored, X[:, 0], sample_weight=rng.random(300))
        solve(problem, 0.5 * problem.lambda_max(), "cyclic")
        for tol in 1e-4, 1e-9:
            solve(problem, 0.5 * problem.lambda_max(), tol=tol, inner="naive")
    ratings = Problem.completion(sparse.csr_array(X * (X > 2)))
    solve(ratings, 0.9 * ratings.lambda_max())
print(sorted({{each.data["dispatcher"].py_func.__name__ for _, each in compiled.buffer}}))
"""
    assert output(python(script, None)) == "[]"


def test_a_kernel_types_methods_stay_off_other_tuples():
    @kernel_type
    class Ours(NamedTuple):
        x: float

        def doubled(self):
            return 2 * self.x

    class Theirs(NamedTuple):
        x: float

    doubled = numba.njit(lambda value: value.doubled())
    assert doubled(Ours(np.float64(2))) == 4
    for other in Theirs(2.0), (2.0,):
        with pytest.raises(numba.TypingError, match="Unknown attribute 'doubled'"):
            doubled(other)
