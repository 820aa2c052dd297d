"""What the parts of a Newton step cost, in units of reading one entry of X."""

import math
from typing import NamedTuple

from ....problems.designs import DenseDesign, Design
from ....problems.jit import kernel_type
from ....problems.simd import LANES


@kernel_type
class Prices(NamedTuple):
    step: float  # apart from the model's share
    panel: float  # of filling and bending one
    meeting: float  # of a column with a panel
    budget: float = 0.0  # what a Hessian is worth

    def rows(self, known: int, count: int) -> float:
        """Of a Hessian's rows from `known` to `count`."""
        return math.ceil((count - known) / LANES) * (self.panel + self.meeting * (known + count + LANES) / 2)

    def factor(self, support: float) -> float:
        return support**2 * (40 + support / 8)

    def hessian(self, count: int, support: int) -> float:
        return self.rows(0, count) + self.factor(support)

    def exact_step(self, count: int, support: int) -> float:
        return self.step + 4.0 * count * support


def prices_on(design: Design, tasks: int) -> Prices:
    (n, p), pass_cost = design.shape, design.pass_cost
    meeting = pass_cost / p * (LANES / 4 if isinstance(design, DenseDesign) else 1.4) + 100
    return Prices(tasks * (2.0 * pass_cost + 25 * n + 100 * p) + 10_000, 5.0 * LANES * tasks * n, meeting)
