"""Solvers for penalties that tie the columns together."""
