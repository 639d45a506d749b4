"""The saved form of policies and experiments: a NumPy .npz archive, whose checksums expose damage.

There is no pickle in it. `description` is JSON with the format version, and the rest are arrays. A policy
has one, `state`, which is a record with a named field per number or array.
"""

import io
import json
import os
import secrets
import tokenize
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from adswitch.compiled import State

LARGE_BYTES = 1 << 20  # A larger array is compressed.


def record(state: State) -> NDArray[np.void]:
    values = {
        name: np.asarray(value := getattr(owner, field), getattr(value, "dtype", owner.fields[field].c_type))
        for name, (owner, field) in state.leaves().items()
    }
    return np.array(tuple(values.values()), [(name, a.dtype, a.shape) for name, a in values.items()])


def encode(description: Mapping[str, object], **arrays: NDArray[Any]) -> bytes:
    text = json.dumps(description, default=lambda value: value.item())
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w", compresslevel=1) as archive:
        for name, array in {"description": np.frombuffer(text.encode(), np.uint8), **arrays}.items():
            archive.compression = zipfile.ZIP_DEFLATED if array.nbytes > LARGE_BYTES else zipfile.ZIP_STORED
            with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
                _write(file, array)
    return saved.getvalue()


def _write(file: IO[bytes], array: NDArray[Any]) -> None:
    if array.dtype.names or array.nbytes <= LARGE_BYTES:
        return npy.write_array(file, array, allow_pickle=False)
    # NumPy would copy the array first, and no other thread can run during that.
    npy.write_array_header_1_0(file, npy.header_data_from_array_1_0(array := np.ascontiguousarray(array)))
    file.write(array.data.cast("B"))
    return None


@contextmanager
def decoding(saved: bytes, thing: str) -> Iterator[tuple[dict[str, Any], dict[str, NDArray[Any]]]]:
    """Yield the description and the arrays. A part that the block finds missing counts as damage."""
    try:
        with np.lib.npyio.NpzFile(io.BytesIO(saved)) as archive:
            arrays = dict(archive)
        description = json.loads(arrays.pop("description").tobytes())
    except (zipfile.BadZipFile, *_BROKEN_ARCHIVE) as error:
        raise ValueError(
            f"the saved {thing} is truncated, damaged or not a saved {thing} ({error})"
        ) from error
    try:
        yield description, arrays
    except (KeyError, TypeError, IndexError) as error:
        raise ValueError(f"the saved {thing} is damaged ({error!r})") from error


def check_version(description: Mapping[str, Any], newest: int, thing: str) -> None:
    if (version := description["version"]) > newest:
        raise ValueError(
            f"the saved {thing} has format version {version}, and this adswitch reads up to {newest}: "
            "upgrade adswitch"
        )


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
    tokenize.TokenError,
    zlib.error,
)


def fill(state: State, record: Mapping[str, NDArray[Any]]) -> None:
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
