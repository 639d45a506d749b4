"""Each module has `measure(quick)`, which returns costs beside those of a reference from the same run."""
