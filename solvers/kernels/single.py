"""The columns of a working set rounded to float32. Descent is bound by reading them, and so gains up to 2×."""

import numpy as np

from ...problems.arrays import Array, Ints, read_only
from ...problems.designs import DenseDesign, Design
from ...problems.designs.dense import DenseColumns, gather
from ...problems.designs.products import UNSHIFTED
from ...problems.memory import scratch

SPARE_ENTRIES = 2**23  # the most room that is left for later columns


class SingleDesign(DenseDesign):
    @property
    def columns(self) -> DenseColumns:
        return DenseColumns(self.X.T)


class SingleCopy:
    def __init__(self) -> None:
        self.size = 0
        self.store: Array = np.empty((0, 0), np.float32)  # a row per column

    def of(self, design: Design) -> SingleDesign:
        """Extend the copy to `design`, which begins with the known columns. It is centred before it is rounded."""
        assert isinstance(design, DenseDesign)
        (n, count), known = design.shape, self.size
        if count > len(self.store):
            room = count + min(3 * count + 256, SPARE_ENTRIES // n)
            old, self.store = self.store, scratch(room, (n + 1) // 2).view(np.float32).ravel()[: room * n]
            self.store = self.store.reshape(room, n)
            self.store[:known] = old[:known].reshape(known, n)
        means = UNSHIFTED if design.means is None else design.means
        gather(design.X, np.arange(known, count), means, self.store[known:count])
        self.size = count
        return SingleDesign(read_only(self.store[:count].T))

    def keep(self, kept: Ints) -> None:
        """Only these columns remain. Those from the first that moved are copied again."""
        self.size = min(self.size, int(np.count_nonzero(kept == np.arange(len(kept)))))
