"""Gram matrices that are computed as they are needed."""

import numpy as np

from ...problems.arrays import Floats, Ints, Mask
from ...problems.designs import DenseDesign, Design
from ...problems.jit import kernel
from ...problems.memory import square_scratch


class GrowingGram:
    """That of a working set, extended by one product as the set grows."""

    def __init__(self, weights: Floats) -> None:
        self.weights, self.size, self.buffer = weights, 0, np.empty((0, 0))

    def of(self, design: Design) -> Floats:
        """A buffer whose leading block is the Gram matrix of `design`, which begins with the known columns."""
        size, count = self.size, design.shape[1]
        if count > len(self.buffer):
            old, capacity = self.buffer, count + min(count // 2 + 64, 500) * (size > 0)
            self.buffer = square_scratch(capacity)
            if size:
                self.buffer[:size, :size] = old[:size, :size]
        if count > size:
            design.gram(self.weights, self.buffer, size)
            self.size = count
        return self.buffer

    def keep(self, columns: Ints) -> Ints:
        """Keep these columns, in increasing order. Returns each old column's new place, or −1."""
        places = np.empty(self.size, np.int64)
        self.size = compress(self.buffer, columns, places)
        return places


@kernel
def compress(gram: Floats, columns: Ints, places: Ints) -> int:
    size = len(columns)
    while size and columns[size - 1] >= len(places):
        size -= 1
    places[:] = -1
    for i in range(size):
        source, target, places[columns[i]] = gram[columns[i]], gram[i], i
        for j in range(size):
            target[j] = source[np.uint64(columns[j])]
    return size


class GramByRows:
    """That of all the columns, of which only the rows of those that leave zero are ever read."""

    def __init__(self, design: DenseDesign, weights: Floats) -> None:
        p = design.shape[1]
        self.design, self.weights, self.buffer = design, weights, square_scratch(p)
        self.missing: Mask = np.ones(p, bool)
        self.known = 0

    def fetch(self, rows: Ints) -> None:
        """One pass over the columns whose rows are missing; symmetry gives the other entries."""
        columns = self.missing.nonzero()[0]
        block = np.zeros((len(columns), len(rows)))
        self.design.add_cross_products(self.weights, rows, columns, block)
        _file_rows(block, rows, columns, self.missing, self.buffer)
        self.known += len(rows)


@kernel
def _file_rows(block: Floats, rows: Ints, columns: Ints, missing: Mask, gram: Floats) -> None:
    for j in range(len(missing)):
        if not missing[j]:
            for row in rows:
                gram[row, j] = gram[j, row]
    for i, row in enumerate(rows):
        target, missing[row] = gram[row], False
        for j in range(len(columns)):
            target[np.uint64(columns[j])] = block[j, i]
