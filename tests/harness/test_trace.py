"""The tracer, on a scripted clock."""

from types import SimpleNamespace

import numpy as np
import pytest
from gapbench.harness.records import Sample
from gapbench.harness.timing import trace as tracing
from gapbench.solvers import Iterate


class ScriptedClock:
    """Each step of the solver takes a second, and each certificate two."""

    elapsed = now = 0.0

    def time(self, function, *arguments):
        began = self.now
        result = function(*arguments)
        self.elapsed += self.now - began
        return result


@pytest.mark.parametrize("steps", [1, 7, 90, 1234, 50_000])
@pytest.mark.parametrize("shape", ["linear", "sudden"])
def test_finds_the_first_passing_iterate_with_few_certificates(monkeypatch, steps, shape):
    clock, certified, kept = ScriptedClock(), [], []
    monkeypatch.setattr(tracing, "perf_counter", lambda: clock.now)

    def iterates():
        gap = np.ones(1)  # overwritten at each step, as a solver's coefficients are
        for step in range(1, 10**6):
            clock.now += 1
            gap[0] = 0.999e-6 ** (step / steps) if shape == "linear" else float(step < steps)
            yield Iterate(gap)

    def sample(lam, answer):
        clock.now += 2
        certified.append(answer)
        return Sample(answer.seconds, answer.coef[0], 0.0, epochs=answer.epochs)

    tracing.Trace(clock, SimpleNamespace(sample=sample), 1.0, [1e-6], kept.append).follow(iterates(), np.inf)
    assert 0.999 * steps <= kept[-1].seconds <= 1.021 * steps + 1
    assert kept[-1].epochs == kept[-1].seconds
    assert [each.gap <= 1e-6 for each in kept] == [False] * (len(kept) - 1) + [True]
    assert len(certified) <= 14 + 0.02 * steps + 10 * np.log10(steps)
