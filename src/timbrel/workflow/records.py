"""Records of what made each result. They lie beside the results, and decide which are stale."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from timbrel.digests import DigestCache, compute_json_digest
from timbrel.errors import TimbrelError

FORMAT_VERSION = 1


class JobSignature(NamedTuple):
    """Everything that a job's outputs depend on, as JSON values."""

    code: str
    params: dict[str, Any]
    inputs: dict[str, list[list[str]]]  # by input name: a [path, digest] pair for each file


class RecordStore:
    """One JSON file under ``records/`` for each output: its digest and its job's signature.

    Paths are stored relative to ``results_directory``, so the records stay valid in a copy of it.
    """

    def __init__(self, results_directory: str) -> None:
        self._prefix = f"{results_directory}/"
        self._root = Path(results_directory).absolute()
        self._digests = DigestCache(self._root / "records" / "digests.json")

    def build_signature(
        self, code_digest: str, params: Mapping[str, Any], inputs: Mapping[str, Sequence[str]]
    ) -> JobSignature:
        """Return the signature of a job, given its params and its input paths by name.

        A missing input has the digest that it was last recorded with, so that deleting an
        intermediate file leaves the results made from it up to date.
        """
        return JobSignature(
            code_digest,
            json.loads(json.dumps({name: self._encode_param(params[name]) for name in params})),
            {
                name: [[self._get_key(path), self._get_input_digest(path)] for path in paths]
                for name, paths in inputs.items()
            },
        )

    def find_change(self, output_path: str, signature: JobSignature) -> str | None:
        """Return why an output is stale, or None if it is up to date or merely missing."""
        record = self._read_record(output_path)
        if record is None:
            return "no record of what made it"
        if record["code"] != signature.code:
            return "the code or a library changed"
        for kind, current in (("params", signature.params), ("inputs", signature.inputs)):
            stored = record[kind]
            if names := [key for key in stored | current if stored.get(key) != current.get(key)]:
                return f"{kind} changed: {', '.join(names)}"
        if self._compute_digest(output_path) not in (None, record["digest"]):
            return "it was modified or damaged"
        return None

    def write_record(self, output_path: str, signature: JobSignature) -> None:
        """Record that a job with ``signature`` made the current content of ``output_path``."""
        from timbrel.store import replace_atomically  # imports pandas

        record = {"version": FORMAT_VERSION, "digest": self._compute_digest(output_path)}
        with replace_atomically(self._get_record_path(output_path)) as temporary_path:
            temporary_path.write_text(json.dumps(record | signature._asdict(), indent=1))

    def save_digests(self) -> None:
        """Store the digests of the files that were read, so that later runs need not read them."""
        self._digests.save()

    def _encode_param(self, value: Any) -> Any:
        if isinstance(value, str | Path):
            return str(value).removeprefix(self._prefix)
        return value

    def _get_key(self, path: str) -> str:
        """Return a result's relative path, or the name of a file that lies elsewhere."""
        absolute_path = Path(path).absolute()
        if absolute_path.is_relative_to(self._root):
            return absolute_path.relative_to(self._root).as_posix()
        return absolute_path.name

    def _get_record_path(self, path: str) -> Path:
        return self._root / "records" / f"{self._get_key(path)}.json"

    def _read_record(self, path: str) -> dict[str, Any] | None:
        record_path = self._get_record_path(path)
        try:
            record = json.loads(record_path.read_bytes())
            is_complete = record.keys() >= {"digest", *JobSignature._fields}
            return record if is_complete and record["version"] == FORMAT_VERSION else None
        except FileNotFoundError, ValueError, LookupError, AttributeError:
            return None
        except OSError as error:
            raise _build_read_error(record_path, error) from error

    def _get_input_digest(self, path: str) -> str:
        return self._compute_digest(path) or (self._read_record(path) or {}).get("digest", "")

    def _compute_digest(self, path: str) -> str | None:
        """Return the digest of a file or of a directory's files, or None if it is missing."""
        try:
            if os.path.isdir(path):  # noqa: PTH112 - `path` is Snakemake's subclass of str
                children = {child.name: str(child) for child in Path(path).glob("[!.]*")}
                return compute_json_digest(
                    {name: self._compute_digest(child) for name, child in children.items()}
                )
            return self._digests.get_file_digest(str(path))
        except FileNotFoundError:
            return None
        except OSError as error:
            raise _build_read_error(path, error) from error


def _build_read_error(path: Path | str, error: OSError) -> TimbrelError:
    """A rerun deletes a job's outputs, so a failed read must not count as a change."""
    return TimbrelError(f"cannot read {path}: {error.strerror}; check the disk and run again")
