"""The other losses on a working set."""
