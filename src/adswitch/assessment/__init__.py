"""From counts to answers and to a split, in the same way for an experiment and for a log."""
