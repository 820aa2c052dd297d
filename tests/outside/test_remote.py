"""The mechanism for solvers in another process, used as a user would use it."""

import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import psutil
import pytest
from gapbench.solvers.outside.glmnet_adapter import R
from gapbench.solvers.outside.remote import Remote, RemoteError
from scipy import sparse

PYTHON_CHILD = """
import os
from gapbench_wire import serve

designs = []

def answer(X, v=None, fault=None):
    print("chatter does not reach the pipes")
    if fault == "raise":
        raise ValueError("no good")
    if fault == "exit":
        os._exit(3)
    if fault == "hang":
        print("hanging", os.getpid(), flush=True)
        sum(range(10**12))
    designs.append(X)
    return {"product": X @ v, "pid": os.getpid(), "copies": len(set(map(id, designs)))}

serve(answer)
"""
R_CHILD = """
source(Sys.getenv("GAPBENCH_WIRE_R"))
serve(function(X, request) {
  cat("chatter does not reach the pipes\\n")
  if (identical(request$fault, "raise")) stop("no good")
  if (identical(request$fault, "exit")) quit(status = 3)
  list(product = as.matrix(X %*% request$v), pid = Sys.getpid())
})
"""
X = np.random.default_rng(0).normal(size=(5, 3))
V = np.arange(6.0).reshape(3, 2)


@pytest.fixture
def python_child(tmp_path):
    script = tmp_path / "a child.py"
    script.write_text(PYTHON_CHILD)
    return [sys.executable, str(script)]


@pytest.fixture(params=["python", "R"])
def remote(request, python_child, tmp_path):
    if request.param == "R" and R.missing():
        pytest.skip(R.missing())
    (tmp_path / "child.R").write_text(R_CHILD)
    remote = Remote(python_child if request.param == "python" else [R.interpreter, tmp_path / "child.R"])
    yield remote
    remote.close()


def test_one_child_serves_every_kind_of_design(remote):
    designs = [X, np.asfortranarray(2 * X), sparse.csc_array(3 * X), X]
    replies = [remote.call(design, v=V) for design in designs]
    for design, reply in zip(designs, replies, strict=True):
        np.testing.assert_allclose(reply["product"], design @ V)
    (pid,) = {reply["pid"] for reply in replies}
    remote.close()
    assert not psutil.pid_exists(pid)


def test_an_error_keeps_the_child_and_an_exit_replaces_it(remote):
    first = remote.call(X, v=V)["pid"]
    with pytest.raises(RemoteError, match="no good"):
        remote.call(X, fault="raise")
    assert remote.call(X, v=V)["pid"] == first
    with pytest.raises(RemoteError, match="ended with code 3"):
        remote.call(X, fault="exit")
    np.testing.assert_allclose(remote.call(X, v=V)["product"], X @ V)


def test_the_design_travels_once(python_child):
    remote = Remote(python_child)
    assert [remote.call(design, v=V)["copies"] for design in (X, X, X.copy())] == [1, 1, 2]


def test_a_busy_child_dies_with_a_killed_parent(python_child):
    program = (
        "import numpy, sys; from gapbench.solvers.outside.remote import Remote;"
        "Remote(sys.argv[1:]).call(numpy.eye(2), fault='hang')"
    )
    with subprocess.Popen([sys.executable, "-c", program, *python_child], stdout=subprocess.PIPE) as parent:
        child = int(next(line for line in parent.stdout if line.startswith(b"hanging")).split()[1])
        parent.kill()
        try:
            parent.communicate(timeout=30)  # the child holds this pipe open for as long as it lives
        except subprocess.TimeoutExpired:
            os.kill(child, 9)
            pytest.fail("the child outlived its parent")


@pytest.mark.parametrize("program", ["no-such-program", sys.executable])
def test_a_missing_peer_says_how_to_get_it(monkeypatch, program):
    monkeypatch.setenv("GAPBENCH_RSCRIPT", program)
    advice = replace(R).missing()
    assert program in advice
    assert "make peers" in advice
