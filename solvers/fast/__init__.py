"""Solvers that confine the work to a few columns, and check the rest with as few passes as they can."""
