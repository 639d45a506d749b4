"""Measurements behind the figures in docs/. Run each from the source folder as `python -m benchmarks.NAME`."""
