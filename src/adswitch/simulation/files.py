"""Scenarios from TOML: the user's files and the built-in examples."""

import inspect
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

from adswitch import checks
from adswitch.simulation.scenario import Scenario

EXAMPLES = {file.stem: file for file in sorted(Path(__file__).with_name("examples").glob("*.toml"))}
MOST_BYTES = 20_000_000


def load_scenario(source: str | PathLike[str], folder: str | PathLike[str] = ".") -> Scenario:
    """Read a scenario.

    Args:
        source: The name of an example, or a TOML file whose keys are the arguments of `Scenario`.
        folder: Where a relative path starts.

    >>> load_scenario("swap")
    <Scenario 'Two ads swap places three times': 2 arms, 200,000 rounds>
    """
    path = Path(folder, source)
    if not path.is_file() and str(source) in EXAMPLES:
        path = EXAMPLES[str(source)]
    if not path.exists():
        raise ValueError(f"{path} is neither a file nor a built-in example ({', '.join(EXAMPLES)})")
    with reading_toml(path) as settings:
        return scenario_from({"name": path.stem} | settings)


def scenario_from(settings: Mapping[str, Any]) -> Scenario:
    check_keys(
        "scenario",
        settings,
        inspect.signature(Scenario).parameters,
        required=("visitors" if "visitors" in settings else "means", "horizon"),
    )
    return Scenario(**settings)


def check_keys(
    subject: str, settings: Mapping[str, Any], known: Iterable[str], required: Iterable[str]
) -> None:
    for key in settings:
        checks.one_of(f"{subject} key", key, known)
    for key in required:
        if key not in settings:
            raise ValueError(f"the {subject} lacks the key {key!r}")


@contextmanager
def reading_toml(path: Path) -> Iterator[dict[str, Any]]:
    """Yield the file's settings. Any complaint about them gets the file's name."""
    if path.stat().st_size > MOST_BYTES:
        raise ValueError(f"{path} is larger than the limit of {MOST_BYTES:,} bytes for a TOML file")
    try:
        yield tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text, which TOML requires") from None
    except RecursionError:
        raise ValueError(f"{path} is nested too deeply") from None
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"{path} is not valid TOML: {error}") from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
