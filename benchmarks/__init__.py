"""Times Sightbench beside its peers: `python -m benchmarks --help`."""
