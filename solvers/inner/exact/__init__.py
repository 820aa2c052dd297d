"""The active-set method."""
