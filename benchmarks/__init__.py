"""Measurements behind the figures in docs/. Run each from the root as `python -m benchmarks.NAME`."""
