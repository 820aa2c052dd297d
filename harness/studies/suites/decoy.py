"""A design whose irrepresentable number is chosen, after Zhao and Yu (2006)."""

import numpy as np
from gapbench.problems.data import Dataset


def generate(n: int, p: int, support: int, irrepresentable: float, noise: float, seed: int) -> Dataset:
    """Unit-variance columns, independent but for the last: a decoy that leans on every true column.

    The population's ‖Σ_NS Σ_SS⁻¹ sign(β_S)‖∞ is `irrepresentable`, which must be below √support.
    """
    rng = np.random.default_rng([seed, n])
    X, coef = rng.standard_normal((n, p)), np.zeros(p)
    coef[:support] = 1.0
    lean = irrepresentable / support
    X[:, -1] = lean * (X @ coef) + np.sqrt(1 - support * lean**2) * X[:, -1]
    return Dataset(X, X @ coef + noise * rng.standard_normal(n), true_coef=coef)
