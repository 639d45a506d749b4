"""Hold each claim of the theory against measurement: python -m benchmarks.claims"""
