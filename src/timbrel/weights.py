"""The file format of all trained weights. It holds no pickle, so reading a file runs no code.

A file has named numeric arrays, JSON metadata, a kind, a format version and a SHA-256 digest. The
metadata is stored as the UTF-8 bytes of one more array, so the digest covers it. In HDF5 the kind,
version and digest are attributes of the root group; in NPZ they are scalar arrays.
"""

import hashlib
import io
import json
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, Literal

import numpy as np

from timbrel.errors import TimbrelError

FORMAT_VERSION = 1
MAX_BYTES = 1 << 28  # of all the arrays in a file
_METADATA_ARRAY = "words"  # the name is part of format version 1
_HEADER_NAMES = ("kind", "format_version", "sha256")
_NUMERIC_KINDS = "fiu"
_ZIP_SIGNATURE = b"PK"
_DECODING_ERRORS = (
    *(OSError, EOFError, MemoryError, OverflowError, LookupError, RuntimeError, TypeError),
    *(ValueError, zipfile.BadZipFile),
)

type Arrays = dict[str, np.ndarray]
type Header = dict[str, Any]


@dataclass(frozen=True)
class Weights:
    """The contents of a weight file.

    Attributes
    ----------
    kind
        The type of model, such as ``"timbrel recogniser"``. A reader accepts one kind.
    arrays
        Floating-point or integer arrays, by name.
    metadata
        JSON-serialisable values, such as the names of the inputs and of the classes.
    """

    kind: str
    arrays: Mapping[str, np.ndarray]
    metadata: Mapping[str, Any]


def encode_weights(weights: Weights, suffix: Literal[".h5", ".npz"]) -> bytes:
    """Return the bytes of a weight file.

    Parameters
    ----------
    weights
        The arrays and metadata to store.
    suffix
        The container: ``".h5"`` for HDF5, or ``".npz"`` for NumPy's ZIP archive.
    """
    for name, array in weights.arrays.items():
        if name in (_METADATA_ARRAY, *_HEADER_NAMES):
            raise ValueError(f"the array name {name!r} is reserved")
        if array.dtype.kind not in _NUMERIC_KINDS:
            raise ValueError(f"the array {name!r} has dtype {array.dtype}; use `metadata` for it")
    metadata_bytes = np.frombuffer(json.dumps(weights.metadata).encode(), np.uint8)
    arrays = {**weights.arrays, _METADATA_ARRAY: metadata_bytes}
    header = {
        "kind": np.bytes_(weights.kind),
        "format_version": FORMAT_VERSION,
        "sha256": np.bytes_(_compute_digest(arrays)),
    }
    buffer = io.BytesIO()
    {".h5": _write_hdf5, ".npz": _write_npz}[suffix](buffer, header, arrays)
    return buffer.getvalue()


def read_weights(path: Path, kind: str, command: str) -> Weights:
    """Read and verify a weight file in either container, whatever its suffix.

    Parameters
    ----------
    path
        The file to read.
    kind
        The expected `Weights.kind`.
    command
        The command that makes such a file, for error messages: ``"timbrel train"``, for example.

    Raises
    ------
    TimbrelError
        If the file is missing, unreadable, damaged, of another kind, or of a newer format version.
    """
    if not path.is_file():
        raise TimbrelError(f"there is no model file {path}; make one with `{command}`")
    with report_damage(path, command), path.open("rb") as file:
        is_npz = file.read(len(_ZIP_SIGNATURE)) == _ZIP_SIGNATURE
        file.seek(0)
        header, arrays = (_read_npz if is_npz else _read_hdf5)(file, path)
        if header["sha256"] != _compute_digest(arrays):
            raise ValueError("the SHA-256 digest does not match the arrays")
        if header["kind"] != kind.encode():
            raise ValueError(f"the kind is {header['kind']!r}, not {kind!r}")
        metadata = json.loads(arrays.pop(_METADATA_ARRAY).tobytes())
    return Weights(kind, arrays, metadata)


@contextmanager
def report_damage(path: Path, command: str) -> Iterator[None]:
    """Convert a decoding error in the block to a `TimbrelError` that names ``path``.

    Use it also around code that builds a model from `Weights`, where an array may be missing or
    have the wrong shape. ``command`` is as in `read_weights`.
    """
    try:
        yield
    except TimbrelError:
        raise
    except PermissionError as error:
        raise TimbrelError(f"cannot read the model file {path}: {error.strerror}") from error
    except _DECODING_ERRORS as error:
        raise TimbrelError(
            f"{path} is damaged, or is not a timbrel model; copy it again, or run `{command}`"
        ) from error


def _compute_digest(arrays: Arrays) -> bytes:
    digest = hashlib.sha256()
    for name in sorted(arrays):
        digest.update(f"{name} {arrays[name].dtype.str} {arrays[name].shape}".encode())
        digest.update(arrays[name].tobytes())
    return digest.hexdigest().encode()


def _check_version(version: int, path: Path) -> None:
    if version > FORMAT_VERSION:
        raise TimbrelError(
            f"{path} has format version {version}, from a newer timbrel; "
            f"this one reads up to {FORMAT_VERSION}. Upgrade timbrel"
        )


def _check_size(byte_count: int) -> None:
    if byte_count > MAX_BYTES:
        raise ValueError(f"the arrays take {byte_count} bytes; the limit is {MAX_BYTES}")


def _write_hdf5(buffer: BinaryIO, header: Header, arrays: Arrays) -> None:
    import h5py

    with h5py.File(buffer, "w") as file:
        file.attrs.update(header)
        file.update(arrays)


def _read_hdf5(binary_file: BinaryIO, path: Path) -> tuple[Header, Arrays]:
    """Read every dataset, refusing links to other files and filter plug-ins."""
    import h5py

    # HDF5 refuses a path that this process has open with other flags, but not a file object.
    with h5py.File(binary_file, "r") as file:
        _check_version(file.attrs["format_version"], path)
        if not all(isinstance(file.get(name, getlink=True), h5py.HardLink) for name in file):
            raise ValueError("the file has a soft or external link")
        datasets = {name: file[name] for name in file}
        for name, dataset in datasets.items():
            is_contiguous = isinstance(dataset, h5py.Dataset) and not (
                dataset.chunks or dataset.external or dataset.is_virtual
            )
            if not is_contiguous or dataset.dtype.kind not in _NUMERIC_KINDS:
                raise ValueError(f"{name!r} is not a contiguous numeric array")
        _check_size(sum(dataset.nbytes for dataset in datasets.values()))
        header = {name: file.attrs[name] for name in _HEADER_NAMES}
        return header, {name: np.asarray(dataset[()]) for name, dataset in datasets.items()}


def _write_npz(buffer: BinaryIO, header: Header, arrays: Arrays) -> None:
    np.savez(buffer, allow_pickle=False, **header, **arrays)


def _read_npz(file: BinaryIO, path: Path) -> tuple[Header, Arrays]:
    with zipfile.ZipFile(file) as archive:

        def read_array(name: str) -> np.ndarray:
            # `ZipFile.read` verifies the CRC before NumPy parses the array's header.
            return np.load(io.BytesIO(archive.read(f"{name}.npy")), allow_pickle=False)

        if any(member.compress_type != zipfile.ZIP_STORED for member in archive.infolist()):
            raise ValueError("the archive is compressed")
        _check_size(sum(member.file_size for member in archive.infolist()))
        _check_version(read_array("format_version").item(), path)
        names = [member_name.removesuffix(".npy") for member_name in archive.namelist()]
        header = {name: read_array(name).item() for name in _HEADER_NAMES}
        return header, {name: read_array(name) for name in names if name not in header}
