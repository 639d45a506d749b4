"""Decide, reward and results: the rules of an experiment and a clock, with no database and no HTTP."""
