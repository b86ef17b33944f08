"""Plan every mix: its parts, the notes that they play, and the split that tests it.

The plan, ``parts``, has a row for each part:

- ``mix`` names its mix, and ``file, offset_s, duration_s, gain`` give its audio;
- ``lineup`` is ``pieces`` for the ensembles' pieces. For mixes of solos it is the set of
  instruments that they are drawn from: ``all``, or Livshin's five (``papers``);
- the mixes of one ``split`` are classified by one model, which is trained on none of their sources.
  Its ``classes`` are a JSON list.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from timbrel.descriptors.mix_notes import NOTE_COLUMNS
from timbrel.dsp.grid import RATE_HZ
from timbrel.errors import UnsupportedError
from timbrel.evaluate import requirements
from timbrel.evaluate.protocols import split_grouped_folds
from timbrel.features.gather import gather_examples
from timbrel.features.mixes import tabulate_notes
from timbrel.polyphony.notes import find_notes
from timbrel.store import Examples, read_table
from timbrel.studies.mixes.sounds import read_part
from timbrel.studies.unknown_players import UNKNOWN_PLAYERS

PART_RMS = 0.03  # five parts at this level seldom clip
_PART_COLUMNS = [
    *("mix", "lineup", "seed", "split", "voices", "classes"),
    *("file", "offset_s", "duration_s", "gain"),
    *("database", "path", "instrument", "source", "collection", "rendered", "shareable"),
    UNKNOWN_PLAYERS,
]
_EXCERPT_TOLERANCE = 1e-3  # the fraction by which a solo's last excerpt may be too short


def gather_mix_solos(
    shards: list[Examples], review: Examples, instruments: Sequence[Mapping[str, Any]]
) -> Examples:
    """Gather the ``shards`` of `features.mixes.extract_solo_views`, and number each ``solo``.

    ``start_s`` and ``end_s`` are relative to ``offset_s``, where the solo starts in its file.
    """
    solos = gather_examples(shards, review, instruments)
    requirements.require_mixable_solos(solos.rows)
    rows = solos.rows.drop(columns="end_s").rename(
        columns={"start_s": "offset_s", "from_s": "start_s", "to_s": "end_s"}
    )
    rows["solo"] = rows.groupby(["database", "path", "key"]).ngroup()
    return Examples(rows, solos.values)


def plan_mixes(
    solos: Examples,
    ensembles: Examples,
    mix_counts: Mapping[int, int],
    seeds: Mapping[str, list[int]],
    fold_count: int,
    mix_s: float,
    piece_s: float,
) -> dict[str, Examples]:
    """Return the ``parts`` of all mixes, and as ``truth`` the notes that each part plays.

    Parameters
    ----------
    solos
        The result of `gather_mix_solos`.
    ensembles
        The reviewed index of the ensembles.
    mix_counts, fold_count, mix_s
        As in `draw_mixes`.
    seeds
        The seeds of each line-up. Each seed draws its own mixes.
    piece_s
        The maximum duration of a piece.
    """
    solo_rows = solos.rows.drop_duplicates("solo")
    drawn_parts = pd.concat(
        _draw_line_ups(solo_rows, mix_counts, seeds, fold_count, mix_s), ignore_index=True
    )
    solo_notes = solos.rows.loc[solos.rows["view"] == "resynthesis", ["solo", *NOTE_COLUMNS]]
    plans, notes_by_part = [drawn_parts], []
    for part in drawn_parts.itertuples():
        notes = solo_notes[solo_notes["solo"] == part.solo]
        notes_by_part.append((part, crop_notes(notes, part.excerpt_start_s, part.duration_s)))
    if len(ensembles):
        piece_parts = _assign_piece_splits(list_piece_parts(ensembles.rows, piece_s), solo_rows)
        plans.append(piece_parts)
        notes_by_part += [(part, read_part_notes(part)) for part in piece_parts.itertuples()]
    truth = [
        notes.assign(mix=part.mix, instrument=part.instrument) for part, notes in notes_by_part
    ]
    return {
        "parts": Examples.from_rows(pd.concat(plan[_PART_COLUMNS] for plan in plans if len(plan))),
        "truth": Examples.from_rows(pd.concat(truth)),
    }


def draw_mixes(
    solos: pd.DataFrame, mix_counts: Mapping[int, int], fold_count: int, mix_s: float, seed: int
) -> pd.DataFrame:
    """Draw mixes of excerpts of different instruments, each within one fold of sources.

    An excerpt is used at most once for each number of voices.

    Parameters
    ----------
    solos
        A row for each solo, with ``instrument, source, offset_s, solo_s, solo_rms``.
    mix_counts
        The maximum number of mixes for each number of voices.
    fold_count
        The maximum number of folds.
    mix_s
        The duration of a mix, unless one of its solos is shorter.
    seed
        The seed of the folds and of the draw.

    Returns
    -------
    pandas.DataFrame
        A row for each part. Its ``gain`` brings its solo to `PART_RMS`.
    """
    rng = np.random.default_rng(seed)
    excerpts = _cut_excerpts(solos, mix_s)
    # With more folds than an instrument has sources, the largest mixes would lack instruments.
    source_count = solos.groupby("instrument")["source"].nunique().nlargest(max(mix_counts)).min()
    splits = list(split_grouped_folds(excerpts, min(fold_count, source_count), seed))
    mixes = []
    for voices, mix_count in mix_counts.items():
        candidates = [
            (draw_index, split.name, labels)
            for split in splits
            for draw_index, labels in enumerate(
                _draw_excerpts(excerpts.iloc[split.test], voices, mix_count, rng)
            )
        ]
        candidates.sort(key=lambda candidate: candidate[0])  # take from the folds in turn
        for mix_number, (_, split_name, labels) in enumerate(candidates[:mix_count], 1):
            name = f"{voices} voices, mix {mix_number}"
            mixes.append(excerpts.loc[labels].assign(mix=name, split=split_name, voices=voices))
    if not mixes:
        raise UnsupportedError(f"too few sources to mix {min(mix_counts)} instruments; add solos")
    parts = pd.concat(mixes, ignore_index=True)
    shortest_s = parts.groupby("mix")["duration_s"].transform("min")
    return parts.assign(duration_s=shortest_s, gain=PART_RMS / parts["solo_rms"], seed=seed)


def list_piece_parts(ensembles: pd.DataFrame, piece_s: float) -> pd.DataFrame:
    """Return the parts of each piece of ``ensembles`` that has several, cut to ``piece_s``."""
    parts = ensembles[ensembles["reason"] == ""]
    parts = parts.assign(
        mix=parts["database"] + ": " + parts["piece"], offset_s=parts["start_s"], gain=1.0
    )
    parts["duration_s"] = np.fmin(parts["end_s"] - parts["start_s"], piece_s)
    parts["duration_s"] = [len(read_part(part)) / RATE_HZ for part in parts.itertuples()]
    parts["voices"] = parts.groupby("mix")["mix"].transform("size")
    return parts[parts["voices"] > 1].sort_values(["mix", "path"], ignore_index=True)


def read_part_notes(part: Any) -> pd.DataFrame:
    """Return the annotated notes of a piece's ``part``, or else those detected in it alone."""
    if not part.notes_file:
        return tabulate_notes(find_notes(read_part(part), RATE_HZ))
    return crop_notes(read_table(part.notes_file).astype(float), part.offset_s, part.duration_s)


def crop_notes(notes: pd.DataFrame, offset_s: float, duration_s: float) -> pd.DataFrame:
    """Clip ``notes`` to ``duration_s`` from ``offset_s``, and make their times relative to it."""
    spans_s = (notes[["start_s", "end_s"]] - offset_s).clip(0, duration_s)
    return spans_s.assign(midi=notes["midi"])[spans_s["end_s"] > spans_s["start_s"]]


def _draw_line_ups(
    solos: pd.DataFrame,
    mix_counts: Mapping[int, int],
    seeds: Mapping[str, list[int]],
    fold_count: int,
    mix_s: float,
) -> Iterator[pd.DataFrame]:
    for lineup, instruments in requirements.list_line_ups(solos).items():
        lineup_solos = solos[solos["instrument"].isin(instruments)]
        for seed in seeds[lineup] if instruments else []:
            parts = draw_mixes(lineup_solos, mix_counts, fold_count, mix_s, seed)
            prefix = f"{lineup}, seed {seed}, "
            yield parts.assign(
                mix=prefix + parts["mix"],
                split=prefix + "fold " + parts["split"],
                lineup=lineup,
                classes=json.dumps(instruments),
            )


def _cut_excerpts(solos: pd.DataFrame, mix_s: float) -> pd.DataFrame:
    """Cut ``solos`` into excerpts of ``mix_s``; a shorter solo is one excerpt."""
    excerpt_counts = np.maximum(solos["solo_s"] / mix_s + _EXCERPT_TOLERANCE, 1).astype(int)
    excerpts = solos.loc[solos.index.repeat(excerpt_counts)]
    starts_s = mix_s * excerpts.groupby(level=0).cumcount().to_numpy()
    return excerpts.assign(
        excerpt_start_s=starts_s,
        offset_s=excerpts["offset_s"].to_numpy() + starts_s,
        duration_s=np.minimum(excerpts["solo_s"].to_numpy(), mix_s),
    ).reset_index(drop=True)


def _draw_excerpts(
    excerpts: pd.DataFrame, voices: int, mix_count: int, rng: np.random.Generator
) -> Iterator[list[int]]:
    """Yield the index labels of each mix's ``excerpts``, drawn without replacement."""
    queues = [list(rng.permutation(rows.index)) for _, rows in excerpts.groupby("instrument")]
    for _ in range(mix_count):
        if len(queues := [queue for queue in queues if queue]) < voices:
            return
        yield [queues[index].pop() for index in rng.choice(len(queues), voices, replace=False)]


def _assign_piece_splits(parts: pd.DataFrame, solos: pd.DataFrame) -> pd.DataFrame:
    """Give each collection's pieces one split; or one each, if an instrument would lose all solos.

    The classes are the line-up ``all`` and the pieces' other instruments, such as piano.
    """
    split_names = parts.groupby("mix")["collection"].transform("min")
    for _, test_parts in parts.groupby(split_names.copy()):
        candidates = solos[solos["instrument"].isin(test_parts["instrument"])]
        is_tested = candidates["source"].isin(test_parts["source"])
        if is_tested.groupby(candidates["instrument"]).all().any():
            split_names[test_parts.index] = test_parts["mix"]
    classes = sorted({*requirements.list_line_ups(solos)["all"], *parts["instrument"]})
    return parts.assign(
        lineup="pieces", seed=0, split="pieces, " + split_names, classes=json.dumps(classes)
    )
