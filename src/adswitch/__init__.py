"""Bandits whose best arm changes."""
