"""Any directory with an index file."""

import logging
import math
import re
from collections.abc import Iterable, Iterator

from timbrel.datasets.labels import normalize_name, parse_dynamic, parse_flag, parse_pitch
from timbrel.datasets.readers import ReaderContext, SoundRecord
from timbrel.datasets.sheets import MISSING_VALUES, parse_number
from timbrel.errors import TimbrelError

_log = logging.getLogger(__name__)
_MAX_TIME_S = 1e6
_NAME_FIELDS = ("source", "player", "collection", "piece")
_ID = "(_?(id|name))?"
_TIME = "(_?time)?(_(s|secs?|seconds|ms))?"
# The patterns of each field's column name, in order of precedence.
_COLUMN_PATTERNS = {
    **{
        field: [field]
        for field in ("path", "instrument", "pitch", "dynamic", "technique", "vibrato", "rendered")
    },
    **{field: [field, field + _ID] for field in ("source", "collection", "piece")},
    "player": [
        f"{word}s?{_ID}"
        for word in ("player", "performer", "musician", "soloist", "singer", "artist")
    ],
    "start_s": ["start_s", *(word + _TIME for word in ("start", "begin", "onset", "from"))],
    "end_s": ["end_s", *(word + _TIME for word in ("end", "stop", "to"))],
}
_CLOCK_TIME = re.compile(r"(?:([0-9]{1,3}):)?([0-9]{1,4}):([0-5][0-9](?:[.,][0-9]+)?)")


def read_sounds(context: ReaderContext, paths: list[str]) -> Iterator[SoundRecord]:
    """Yield a sound for each row of the index, and log the ``paths`` and columns it ignores."""
    index_file = context.directory.root / (context.directory.index_name or "index.csv")
    index_rows = context.directory.index_rows
    listed_paths = {row["path"] for row in index_rows.values()}
    if unlisted := [path for path in paths if path not in listed_paths]:
        message = "%s leaves out %d of the directory's sounds, such as %r"
        _log.warning(message, index_file, len(unlisted), unlisted[0])
    header = [
        column
        for column in next(iter(index_rows.values()), {})
        if column and any(cells[column] for cells in index_rows.values())
    ]
    columns = _match_columns(header)
    if ignored := [column for column in header if column not in columns.values()]:
        _log.warning(
            "%s: ignoring the column%s %s; only `source` and `player` keep rows on one side of "
            "a split",
            index_file,
            "s" * (len(ignored) > 1),
            ", ".join(map(repr, ignored)),
        )
    spellings: dict[tuple[str, str], str] = {}
    for line, cells in index_rows.items():
        row = {field: _clean_cell(cells[column]) for field, column in columns.items()}
        row["path"] = cells["path"]
        for field in row.keys() & _NAME_FIELDS:
            row[field] = spellings.setdefault((field, normalize_name(row[field])), row[field])
        try:
            yield _parse_row(row, columns, context)
        except TimbrelError as error:
            raise TimbrelError(f"{index_file}, line {line}: {error}") from error


def _match_columns(header: list[str]) -> dict[str, str]:
    """Return the column of ``header`` that holds each field, for the fields that have one."""

    def find_column(patterns: Iterable[str]) -> str | None:
        return next((name for p in patterns for name in header if re.fullmatch(p, name)), None)

    columns = {field: find_column(patterns) for field, patterns in _COLUMN_PATTERNS.items()}
    # `offset` ends a span only beside `onset`, and a duration alone describes the whole file.
    if (start_column := columns["start_s"]) and not columns["end_s"]:
        if start_column.startswith("onset"):
            columns["end_s"] = find_column(["offset" + _TIME])
        if not columns["end_s"]:
            columns["duration_s"] = find_column(["duration" + _TIME])
    return {field: column for field, column in columns.items() if column}


def _clean_cell(text: str) -> str:
    return "" if text in MISSING_VALUES else " ".join(text.split())


def _parse_time_s(text: str, column: str) -> float:
    """Parse seconds or ``[h:]mm:ss``; milliseconds if ``column`` ends in ``_ms``."""
    if match := _CLOCK_TIME.fullmatch(text):
        return 3600 * int(match[1] or 0) + 60 * int(match[2]) + parse_number(match[3])
    return parse_number(text) / (1000 if column.endswith("_ms") else 1)


def _parse_row(row: dict[str, str], columns: dict[str, str], context: ReaderContext) -> SoundRecord:
    """Return the sound of one ``row`` of fields, which were read from ``columns``."""
    if not row["path"]:
        raise TimbrelError("the path is empty; fill it in or remove the row")
    if context.kind == "ensembles" and not row.get("piece"):
        raise TimbrelError("a part of an ensemble needs a `piece` column that names its piece")
    times_s = {
        field: _parse_time_s(text, columns[field])
        for field, text in row.items()
        if text and field.endswith("_s")
    }
    start_s = times_s.get("start_s", 0.0)
    end_s = times_s.get("end_s", start_s + times_s.get("duration_s", math.nan))
    if not 0 <= start_s < _MAX_TIME_S or end_s <= start_s or end_s > _MAX_TIME_S:
        raise TimbrelError(f"times need 0 <= start_s < end_s <= {_MAX_TIME_S:.0f}")
    instrument = row.get("instrument", "")
    return SoundRecord(
        row["path"],
        instrument and context.taxonomy.resolve_name(instrument),
        parse_pitch(row.get("pitch", "")),
        parse_dynamic(row.get("dynamic", "")),
        technique=row.get("technique", ""),
        vibrato=parse_flag(row.get("vibrato", "")),
        source=row.get("source", ""),
        collection=row.get("collection", ""),
        piece=row.get("piece", ""),
        start_s=start_s,
        end_s=end_s,
        rendered=parse_flag(row.get("rendered", "")) == "yes",
        player=row.get("player", ""),
    )
