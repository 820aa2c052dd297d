"""A module per study, named like its suite.

`measure(analysis, suite)` gives the study's table and plot, and `judge(table)` its verdicts.
"""

from . import fused, lars, order, proximal, recovery, savings, zeros

STUDIES = {
    module.__name__.rpartition(".")[2]: module
    for module in (order, proximal, zeros, savings, lars, fused, recovery)
}
