"""Least squares on a working set."""
