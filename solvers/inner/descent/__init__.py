"""Coordinate descent, and the methods that accelerate it."""
