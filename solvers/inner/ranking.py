"""Picking the highest scores without sorting them."""

import numpy as np

from ...problems.arrays import Floats, Ints
from ...problems.jit import kernel


@kernel
def keep_highest(items: Ints, scores: Floats, most: int) -> int:
    """Move the `most` items with the highest scores to the front, in their order, and say how many that is."""
    if len(items) <= most:
        return len(items)
    low = high = scores[0]
    for score in scores:
        low, high = min(low, score), max(high, score)
    # Bisect for a floor, since counting vectorises and partitioning does not. No score exceeds `high`, at first.
    above = 0
    for _ in range(40):
        middle, count = 0.5 * (low + high), 0
        for i in range(len(scores)):
            count += scores[i] > middle
        low, high, above = (middle, high, above) if count > most else (low, middle, count)
        if above == most:
            break
    kept, ties = 0, most - above
    for i in range(len(items)):
        tied = (ties > 0) & (low <= scores[i]) & (scores[i] <= high)
        items[np.uint64(kept)] = items[i]
        kept, ties = kept + ((scores[i] > high) | tied), ties - tied
    return kept
