"""Entry point of `python -m adswitch`."""

from adswitch.cli.main import main

if __name__ == "__main__":
    main()
