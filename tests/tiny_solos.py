"""Small synthetic solos, and the experiments on solos called as the workflow calls them."""

import inspect

import numpy as np
import pandas as pd
import soundfile

from timbrel import audio
from timbrel.features.notes import extract_note
from timbrel.features.solos import extract_solo
from timbrel.store import Examples, read_table, write_table
from timbrel.studies.solos import (
    accuracy,
    articulation,
    networks,
    notes,
    outliers,
    protocols,
    taxonomies,
    variants,
)
from timbrel.studies.solos.gather import gather_solos
from timbrel.studies.solos.predictions import predict_solos

RATE_HZ = 22_050
# The spectral slope and the decay per second of each instrument.
TIMBRES = {"flute": (3.0, 0), "violin": (0.8, 0), "guitar": (1.5, 8), "oboe": (0.2, 0)}
PARAMS = {
    "max_windows": 30,
    "seed": 0,
    "essid_settings": {"training_frames": 200, "decision_frames": 60, "features": 10},
    "fold_count": 2,
    "max_folds": 9,
    "max_sources": 9,
    "descriptor_count": 20,
    "round_count": 1,
    "network_count": 1,
    "hop_s": 0.25,
    "notes_per_solo": 3,
    "mse_goals": [0.02, 0.005],
    "protocol": "solos",
    "classifier": "lda_knn",
    "taxonomies": ["articulation", "instrument"],
}
EXPERIMENTS = {
    "solos_variants": variants.build_solos_variants_tables,
    "solos_realtime": variants.build_solos_realtime_tables,
    "solos_self": protocols.build_solos_self_tables,
    "solos_window_size": protocols.build_solos_window_size_tables,
    "solos_intersection": networks.build_solos_intersection_table,
    "solos_staged": networks.build_solos_staged_tables,
    "solos_outliers": outliers.build_solos_outliers_table,
    "solos_hierarchy": articulation.build_solos_hierarchy_table,
    "down_up": articulation.build_down_up_tables,
    "solos_glued": notes.build_solos_glued_tables,
    "solos_note_based": notes.build_solos_note_based_table,
    "taxonomies": taxonomies.build_taxonomies_tables,
}


def synthesize_notes(instrument, note_count, rng):
    """Return ``note_count`` consecutive notes of 0.5 s, at `RATE_HZ`."""
    (slope, decay_per_s), times_s = TIMBRES[instrument], np.arange(RATE_HZ // 2) / RATE_HZ
    harmonics = np.arange(1, 9)[:, None]
    tones = [
        (harmonics**-slope * np.sin(2 * np.pi * harmonics * f0_hz * times_s)).sum(axis=0)
        for f0_hz in rng.uniform(250, 400, note_count)
    ]
    samples = (0.1 * np.array(tones) * np.exp(-decay_per_s * times_s)).ravel()
    return samples + rng.normal(0, 3e-4, len(samples))


def extract_small_solo(samples, sample_rate_hz):
    return extract_solo(samples, sample_rate_hz, 1.0, 0.25, 120, [0.5], 6, 0.1)


def write_recordings(directory, sources, note_count, extractor):
    """Write a file for each of ``sources`` (COLLECTION-INSTRUMENT); return shards and an index."""
    index_rows, shards, rng = [], [], np.random.default_rng(note_count)
    for index, source in enumerate(sources):
        collection, instrument = source.split("-")
        path = directory / f"{note_count}-{index}.wav"
        soundfile.write(path, synthesize_notes(instrument, note_count, rng), RATE_HZ)
        row = (
            {"database": "all", "path": path.name, "file": str(path), "key": path.name}
            | {"start_s": 0.0, "end_s": np.nan, "rendered": True, "reason": ""}
            | {"instrument": instrument, "collection": collection}
            | {"source": source if note_count > 1 else path.name}
            | {"players_unknown": note_count > 1}
        )
        index_rows.append(row)
        shards.append(extractor(*audio.read(path)).assign(**row))
    return shards, Examples.from_rows(pd.DataFrame(index_rows))


def build_inputs(directory, solo_sources, notes_per_solo, note_sources):
    """Return the inputs of every experiment by parameter name, and the table ``solos``."""
    shards, review = write_recordings(directory, solo_sources, notes_per_solo, extract_small_solo)
    gathered = gather_solos(shards, review, [], 2, 0)
    note_shards, note_review = write_recordings(directory, note_sources, 1, extract_note)
    return {
        "solos": gathered["solos"],
        "windows": gathered["windows"],
        "resized_windows": gathered["sized"],
        "realtime_windows": gathered["sparse"],
        "low_passed_windows": gathered["low_passed"],
        "segments": gathered["notes"],
        "notes": Examples.concat(note_shards),
        "note_review": note_review,
    }


def call_experiment(function, inputs):
    """Call ``function`` with those of `PARAMS` and ``inputs`` that its signature names."""
    arguments = PARAMS | inputs
    return function(**{name: arguments[name] for name in inspect.signature(function).parameters})


def run_experiments(directory, inputs):
    """Run every experiment, and return the tables as the report reads them from ``directory``."""
    tables = {"solos": inputs["solos"]}
    for protocol, build_tables in (
        ("solos", accuracy.build_solos_minus1_solo_tables),
        ("solos_groups", accuracy.build_solos_minus1_db_tables),
    ):
        tables |= build_tables([call_experiment(predict_solos, inputs | {"protocol": protocol})])
    for name, experiment in EXPERIMENTS.items():
        result = call_experiment(experiment, inputs)
        tables |= result if isinstance(result, dict) else {name: result}
    for name, table in tables.items():
        write_table(table, directory / f"{name}.csv")
    return {name: read_table(directory / f"{name}.csv") for name in tables}
