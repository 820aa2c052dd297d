"""asv runs rarely, so these keep its benchmarks in step with the library."""

from gapbench.harness.benchmarks import common, problems, solvers
from gapbench.problems import LOSSES, PENALTIES, certify


def test_every_loss_and_penalty_is_benchmarked():
    assert {loss for loss, _, _ in common.MODELS.values()} == set(LOSSES)
    assert {penalty for _, penalty, _ in common.MODELS.values()} == set(PENALTIES)


def test_the_timed_work_ends_at_a_certified_answer():
    benchmark = solvers.Solver()
    benchmark.setup("cyclic", "dense")
    (last,) = benchmark.work()
    assert certify(benchmark.problem, benchmark.lam, last.coef, last.intercept).gap <= solvers.TOL
    assert benchmark.track_epochs() > 1


def test_peak_memory_sees_the_design():
    benchmark = problems.Generator()
    benchmark.setup("ar1")
    assert benchmark.track_peak_memory() >= benchmark.work().X.nbytes
