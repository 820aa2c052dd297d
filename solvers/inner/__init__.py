"""Solvers of penalised weighted least squares, and the IRLS loop that brings every other loss to them."""
