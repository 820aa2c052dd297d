"""The studies' suites, and the one generator that is theirs alone."""
