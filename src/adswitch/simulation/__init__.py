"""Scenarios, the runner and its results."""
