"""A log, fed to the same assessment and the same split as an experiment, or replayed."""
