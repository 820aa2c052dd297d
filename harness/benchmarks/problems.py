"""The generator and the certificate."""

import numpy as np
from gapbench.problems import certify
from gapbench.problems.data import generate
from gapbench.problems.data.designs import DESIGNS, SPARSE_DESIGNS

from .common import MODELS, STORAGES, _Measured, model


class Generator(_Measured):
    params = (DESIGNS,)
    param_names = ("design",)

    def setup(self, design: str) -> None:
        self.design = design
        self.work()

    def work(self) -> object:
        return generate(self.design, n=10_000 if self.design in SPARSE_DESIGNS else 500, p=5000)


class Certificate(_Measured):
    params = (tuple(MODELS), tuple(STORAGES))
    param_names = ("model", "storage")

    def setup(self, name: str, storage: str) -> None:
        self.problem, self.lam = model(name, storage)
        self.coef = np.zeros(self.problem.coef_shape)
        self.coef[::50] = 0.1
        self.work()

    def work(self) -> object:
        return certify(self.problem, self.lam, self.coef, np.zeros(self.coef.shape[1:]))
