"""Every feature through every interface: see `python -m benchmarks.interfaces --help`."""
