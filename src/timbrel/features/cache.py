"""Run an extractor on indexed sounds, through a cache keyed by their content."""

import logging
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from timbrel import audio
from timbrel.digests import DigestCache
from timbrel.errors import TimbrelError, raise_if_disk_error
from timbrel.features.extractor import Extractor
from timbrel.progress import track_progress
from timbrel.sources import compute_code_digest, import_function
from timbrel.store import Examples, read_examples, write_examples

_log = logging.getLogger(__name__)


class Extraction(NamedTuple):
    """The result of `extract_features`."""

    examples: Examples  # the extractor's rows, each with the index columns of its sound
    rejected: Examples  # the index rows of the sounds that it rejected, each with a ``reason``


def extract_features(
    index_rows: pd.DataFrame,
    extractor: Extractor,
    cache_directory: Path,
    shard_index: int = 0,
    shard_count: int = 1,
) -> Extraction:
    """Return the features of one shard of ``index_rows``, computing only those not cached.

    Parameters
    ----------
    index_rows
        Rows of an index. Those that already have a ``reason`` are skipped.
    extractor
        The function to run, and its options.
    cache_directory
        A directory of this extractor's and this database's own. An entry is valid while the
        sound's content, the extractor's code and its options are unchanged.
    shard_index, shard_count
        Which shard to process. ``shard_count`` is a power of two, so when a database grows, each
        new shard finds its sounds in one old cache file.

    Raises
    ------
    TimbrelError
        If the extractor returns NaN or infinity, the disk fails, or a file changed since indexing.
    """
    rows = index_rows[index_rows["reason"] == ""]
    is_in_shard = [zlib.crc32(key.encode()) % shard_count == shard_index for key in rows["key"]]
    rows = rows.iloc[np.flatnonzero(is_in_shard)]
    code_digest = compute_code_digest(extractor.function, "features.cache")
    version = f"{code_digest} {extractor.function} {sorted(extractor.options.items())}"

    cached_parts, missing_keys = [], set(rows["key"])
    for cached in _read_cache(cache_directory, shard_index, shard_count, version):
        cached_parts.append(cached.take(cached.rows["key"].isin(missing_keys)))
        missing_keys -= set(cached.rows["key"])
    missing_rows = rows[rows["key"].isin(missing_keys)].drop_duplicates("key")
    computed, reason_by_key = _run_extractor(missing_rows, extractor, cache_directory.name)
    computed_count = len(missing_rows) - len(reason_by_key)
    _log.info("%s: described %d sounds of %d", cache_directory.name, computed_count, len(rows))

    features = Examples.concat([computed, *cached_parts])
    cache_path = cache_directory / f"{shard_index}-of-{shard_count}.h5"
    write_examples(features.assign(version=version), cache_path)
    rejected_rows = rows[rows["key"].isin(reason_by_key)]
    return Extraction(
        _join_index_rows(rows, features),
        Examples.from_rows(rejected_rows.assign(reason=rejected_rows["key"].map(reason_by_key))),
    )


def extract_shard(
    index: Examples, spec: Mapping[str, Any], shard: str, shards: str, cache: str
) -> dict[str, Examples]:
    """Run `extract_features` for the rule ``describe``; ``spec`` holds an `Extractor`'s fields."""
    extraction = extract_features(
        index.rows, Extractor(**spec), Path(cache), int(shard), int(shards)
    )
    return extraction._asdict()


def _run_extractor(
    rows: pd.DataFrame, extractor: Extractor, database: str
) -> tuple[Examples, dict[str, str]]:
    """Return the features of ``rows`` with a ``key`` column, and each rejected key's reason."""
    extract_sound = import_function(extractor.function)
    max_duration_s = getattr(extract_sound, "max_duration_s", None)
    features_by_key, reason_by_key, digests = {}, {}, DigestCache()
    for row in track_progress(rows.itertuples(), f"Describing {database}", len(rows)):
        try:
            features = extract_sound(*_read_sound(row, max_duration_s), **extractor.options)
        except TimbrelError as error:
            raise_if_disk_error(error, row.file)
            reason_by_key[row.key] = str(error)
        else:
            _check_finite(features, row.file, extractor)
            features_by_key[row.key] = features
        _check_unchanged(row, digests)
    row_counts = [len(features) for features in features_by_key.values()]
    keys = np.repeat(np.array(list(features_by_key), str), row_counts)
    return Examples.concat(features_by_key.values()).assign(key=keys), reason_by_key


def _read_sound(row: Any, max_duration_s: float | None) -> tuple[np.ndarray, int]:
    """Read an index row's span, or only enough to cover ``max_duration_s`` after silence."""
    if max_duration_s is None:
        return audio.read(row.file, start_s=row.start_s, end_s=row.end_s)
    start_s = row.start_s
    while True:
        end_s = float(np.fmin(row.end_s, start_s + 2 * max_duration_s))
        samples, rate_hz = audio.read(row.file, start_s=start_s, end_s=end_s)
        first_half = samples[: round(max_duration_s * rate_hz)]
        if len(first_half) == len(samples) or np.ptp(first_half) > 0:
            return samples, rate_hz
        start_s += max_duration_s


def _check_finite(features: Examples, file: str, extractor: Extractor) -> None:
    is_finite = np.isfinite(features.values.to_numpy()).all(axis=0)
    if not is_finite.all():
        name = features.values.columns[~is_finite][0]
        raise TimbrelError(f"{file}: {extractor.function} gave NaN or infinity for {name!r}")


def _check_unchanged(row: Any, digests: DigestCache) -> None:
    """Raise unless the file still has the content in ``row.key``, under which it is cached."""
    with suppress(OSError):
        if row.key.startswith(digests.get_file_digest(row.file)):
            return
    raise TimbrelError(f"{row.file} changed or became unreadable during the run; run again")


def _read_cache(
    directory: Path, shard_index: int, shard_count: int, version: str
) -> Iterator[Examples]:
    """Yield the entries of ``version`` in each cache file that may hold sounds of the shard."""
    for path in sorted(directory.glob("*-of-*.h5")):
        stored_index, stored_count = map(int, path.stem.split("-of-"))
        if (shard_index - stored_index) % min(shard_count, stored_count) == 0:
            with suppress(TimbrelError):  # a damaged file, or another format, is a miss
                cached = read_examples(path)
                is_current = cached.rows.pop("version") == version
                yield cached.take(is_current)


def _join_index_rows(index_rows: pd.DataFrame, features: Examples) -> Examples:
    """Repeat each index row for each of its sound's ``features``, whose columns take precedence."""
    index_rows = index_rows.drop(columns=features.rows.columns.drop("key"), errors="ignore")
    joined = index_rows.merge(features.rows.assign(position=range(len(features))), on="key")
    return Examples(joined.drop(columns="position"), features.values.iloc[joined["position"]])
