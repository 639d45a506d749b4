"""Entry point of `python -m adswitch`."""

from adswitch.cli.main import main

main()
