"""Bandits whose best arm changes: simulate them, analyse click logs, serve live traffic."""

import lazy_loader

# The names in __init__.pyi are imported at first use: Numba takes longer to load than `--help` may.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
