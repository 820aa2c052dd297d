"""Adapters for other people's solvers. The module `<name>_adapter` registers the solver `<name>`."""
