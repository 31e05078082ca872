"""A long mixed load on one server: see `python -m benchmarks.soak --help`."""
