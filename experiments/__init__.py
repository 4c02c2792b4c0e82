"""Data sets, training, fitting, the papers' experiments and benchmarks."""
