"""How many annotated notes `timbrel.transcribe` detects with the correct pitch and instrument.

    python benchmarks/transcribe.py ENSEMBLES [--model M.h5]

Each annotated piece is mixed whole. A true note counts for recall if predicted notes of its pitch
and instrument cover half of it; a predicted note counts for precision if true notes do.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from pitches import iterate_annotated_pieces, mix_files, read_annotations
from threadpoolctl import threadpool_limits

import timbrel


def mark_covered_notes(notes, other_notes, keys):
    """Mark the ``notes`` that are half covered by ``other_notes`` with equal ``keys``."""
    overlap_s = np.minimum.outer(notes["end_s"].to_numpy(), other_notes["end_s"].to_numpy())
    overlap_s -= np.maximum.outer(notes["start_s"].to_numpy(), other_notes["start_s"].to_numpy())
    is_matching = (notes[keys].to_numpy()[:, None] == other_notes[keys].to_numpy()).all(axis=2)
    return (overlap_s.clip(0) * is_matching).sum(axis=1) >= (notes["end_s"] - notes["start_s"]) / 2


def score_transcriptions(directory, model):
    true_parts, predicted_parts, cpu_time_s, duration_s = [], [], 0, 0
    for parts in iterate_annotated_pieces(directory):
        samples, rate_hz = mix_files(parts["file"])
        line_up = list(parts["instrument"])
        truth = pd.concat(
            read_annotations(parts["file"], "notes"), keys=line_up, names=["instrument"]
        )
        truth = truth.reset_index().round({"midi": 0})
        timbrel.transcribe(samples[: 3 * rate_hz], rate_hz, model=model)  # warm up
        for name, instruments in (("told", line_up), ("not told", None)):
            start_s = time.process_time()
            predicted = timbrel.transcribe(samples, rate_hz, instruments, model)
            cpu_time_s += time.process_time() - start_s
            duration_s += len(samples) / rate_hz
            for rows, notes, other_notes in (
                (true_parts, truth, predicted),
                (predicted_parts, predicted, truth),
            ):
                pitch, both = (
                    mark_covered_notes(notes, other_notes, k)
                    for k in (["midi"], ["midi", "instrument"])
                )
                rows.append(notes.assign(line_up=name, pitch=pitch, pitch_and_instrument=both))
    true_notes, predicted_notes = pd.concat(true_parts), pd.concat(predicted_parts)
    shares = {
        name: rows.groupby("line_up")[["pitch", "pitch_and_instrument"]].mean()
        for name, rows in (("recall_pct", true_notes), ("precision_pct", predicted_notes))
    }
    print((100 * pd.concat(shares, axis=1)).round(1), end="\n\n")
    by_instrument = true_notes.pivot_table("pitch_and_instrument", "line_up", "instrument")
    print((100 * by_instrument).round(1), end="\n\n")
    print(
        f"{len(true_notes) // 2} true notes; "
        f"{1000 * cpu_time_s / duration_s:.1f} ms per second of sound"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ensembles", type=Path)
    parser.add_argument("--model", type=Path)
    arguments = parser.parse_args()
    with threadpool_limits(1):
        score_transcriptions(
            arguments.ensembles, arguments.model and timbrel.Recognizer.load(arguments.model)
        )
