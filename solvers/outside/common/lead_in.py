"""Path solvers can reach a small λ sooner by way of larger ones; glmnet's manual recommends it."""

import numpy as np

from ....problems import Problem
from ....problems.arrays import Floats


def with_lead_in(problem: Problem, lams: Floats, per_decade: int) -> Floats:
    """`lams`, after `per_decade` values for each factor of ten between λmax and the first of them."""
    top = problem.lambda_max()
    if not 0 < lams[0] < top < np.inf:
        return lams
    count = round(per_decade * np.log10(top / lams[0]))
    return np.append(np.geomspace(top, lams[0], count, endpoint=False), lams)
