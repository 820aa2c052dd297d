import subprocess
import sys

SCRIPT = """
from typing import NamedTuple
import numpy as np
from gapbench.problems.jit import kernel_type
from gapbench.problems.losses.base import evaluate

@kernel_type
class Mine(NamedTuple):
    y: np.ndarray

    def evaluate(self, eta, residual):
        return {} * self.y[0]

print(evaluate(Mine(np.ones(1)), np.ones((1, 1)), np.ones((1, 1))))
"""


def test_an_edit_to_a_users_own_loss_takes_effect(tmp_path):
    script = tmp_path / "mine.py"
    for factor in 2.0, 3.0:
        script.write_text(SCRIPT.format(factor))
        assert (
            float(subprocess.check_output([sys.executable, "-B", "-c", "import mine"], cwd=tmp_path))
            == factor
        )
