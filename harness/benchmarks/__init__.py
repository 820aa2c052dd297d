"""asv benchmarks. asv imports this folder alone, to run on any commit: hence the absolute imports."""
