"""The race against outside solvers: a suite for each family of models, and its tables."""
