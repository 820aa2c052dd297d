"""The yardstick by which a method for least squares decides whether it would beat FISTA."""

from ...problems import Problem

# In the units of `Design.pass_cost`.
PYTHON_COST = 400_000
PROX_COST = 200  # for each coefficient
TASKS_PER_PASS = 4  # a product with this many tasks takes about as long as one more pass


def gradient_step_cost(problem: Problem) -> float:
    """The time of one proximal gradient step."""
    tasks = problem.fit.tasks
    passes = 2 * (1 + (tasks - 1) / TASKS_PER_PASS)
    return passes * problem.centred.design.pass_cost + PROX_COST * problem.n_features * tasks + PYTHON_COST
