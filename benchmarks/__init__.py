"""jaxmlp timed beside the fastest other ways to do the same work: `python -m benchmarks`."""
