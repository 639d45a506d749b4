"""The saved form of a policy: a NumPy .npz archive, whose checksums expose damage, without pickle.

`description` is JSON with the format version; `state` is one record with a named field per number or array.
"""

import io
import json
import os
import secrets
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from adswitch.policies.state import PolicyState

FORMAT_VERSION = 1


def encode(description: Mapping[str, object], state: PolicyState) -> bytes:
    values = {
        name: np.asarray(value := getattr(owner, field), getattr(value, "dtype", owner.fields[field].c_type))
        for name, (owner, field) in state.leaves().items()
    }
    record = np.array(tuple(values.values()), [(name, a.dtype, a.shape) for name, a in values.items()])
    text = json.dumps({"version": FORMAT_VERSION, **description}, default=lambda value: value.item())
    archive = io.BytesIO()
    np.savez(archive, description=np.frombuffer(text.encode(), np.uint8), state=record, allow_pickle=False)
    return archive.getvalue()


@contextmanager
def decoding(saved: bytes) -> Iterator[tuple[dict[str, Any], NDArray[np.void]]]:
    """Yield the description and the record. A part that the block finds missing counts as damage."""
    try:
        with np.lib.npyio.NpzFile(io.BytesIO(saved)) as archive:
            description, record = json.loads(archive["description"].tobytes()), archive["state"]
        version = description["version"]
    except (zipfile.BadZipFile, *_BROKEN_ARCHIVE) as error:
        raise ValueError(f"the saved policy is truncated, damaged or not a saved policy ({error})") from error
    if version != FORMAT_VERSION:
        raise ValueError(
            f"the saved policy has format version {version}, and this adswitch reads up to {FORMAT_VERSION}: "
            "upgrade adswitch"
        )
    try:
        yield description, record
    except (KeyError, TypeError, IndexError) as error:
        raise ValueError(f"the saved policy is damaged ({error!r})") from error


# What zipfile and NumPy raise, depending on which byte is wrong.
_BROKEN_ARCHIVE = (
    ValueError,
    KeyError,
    TypeError,
    EOFError,
    OSError,
    RuntimeError,
    SyntaxError,
    AttributeError,
)


def fill(state: PolicyState, record: NDArray[np.void]) -> None:
    """Load `record` into a new state with the same arms and parameters."""
    for name, (owner, field) in state.leaves().items():
        value, shape = record[name], list(np.shape(getattr(owner, field)))
        if (axis := owner.growing.get(field)) is not None:
            shape[axis] = max(shape[axis], value.shape[axis])
        # Compiled code does not check bounds.
        if list(value.shape) != shape:
            raise ValueError(f"the saved policy is damaged ({name} has the shape {value.shape})")
        setattr(owner, field, value.copy() if shape else value.item())


def replace_file(path: str | PathLike[str], content: bytes) -> None:
    target = Path(path).resolve()
    draft = target.with_name(f".{target.name}.{secrets.token_hex(4)}")
    try:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise OSError(error.errno, error.strerror, str(path)) from error
