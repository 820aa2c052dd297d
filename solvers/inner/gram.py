"""The Gram matrix of a working set, extended by one product as the set grows."""

import numpy as np

from ...problems.arrays import Floats, Ints
from ...problems.designs import Design
from ...problems.designs.products import mirror
from ...problems.jit import kernel


class GrowingGram:
    def __init__(self, weights: Floats) -> None:
        self.weights, self.size, self.buffer = weights, 0, np.empty((0, 0))

    def of(self, design: Design) -> Floats:
        """A buffer whose leading block is the Gram matrix of `design`, which begins with the known columns."""
        size, count = self.size, design.shape[1]
        if count > len(self.buffer):
            old, capacity = self.buffer, count + min(count // 2 + 64, 500) * (size > 0)
            self.buffer = np.empty((capacity, capacity | 8))
            self.buffer[:size, :size] = old[:size, :size]
        if count > size:
            design.gram(self.weights, self.buffer, size)
            mirror(self.buffer, size, count)
            self.size = count
        return self.buffer

    def keep(self, columns: Ints) -> Ints:
        """Keep these columns, in increasing order. Returns each old column's new place, or −1."""
        known = columns[columns < self.size]
        places = np.full(self.size, -1)
        places[known], self.size = np.arange(len(known)), len(known)
        _compress(self.buffer, known)
        return places


@kernel
def _compress(gram: Floats, columns: Ints) -> None:
    for i in range(len(columns)):
        source, target = gram[columns[i]], gram[i]
        for j in range(len(columns)):
            target[j] = source[np.uint64(columns[j])]
