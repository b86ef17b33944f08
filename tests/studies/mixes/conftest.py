"""A small study on mixes, from synthetic solos and one annotated duet to the stored predictions."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import soundfile

from timbrel.datasets.index import build_index
from timbrel.dsp.grid import RATE_HZ, seconds_to_samples
from timbrel.dsp.units import midi_to_hz
from timbrel.features.cache import extract_features
from timbrel.features.extractor import Extractor
from timbrel.features.mixes import MAIN_VIEWS
from timbrel.store import Examples
from timbrel.studies.mixes.analysis import describe_duets, describe_mixes
from timbrel.studies.mixes.plan import gather_mix_solos, plan_mixes
from timbrel.studies.mixes.predictions import predict_mixes

HARMONICS = np.arange(1, 11)
AMPLITUDES = {
    "flute": HARMONICS**-2.5,
    "clarinet": np.where(HARMONICS % 2, 1, 0.05) / HARMONICS,
    "violin": HARMONICS**-0.6,
}
NOTE_COUNT, NOTE_S, MIN_NOTE_S = 8, 0.6, 0.25


def write_melody(path, instrument, seed, lowest_midi):
    """Write `NOTE_COUNT` notes to ``path``, and return their annotations."""
    rng = np.random.default_rng(seed)
    midi = lowest_midi + rng.permutation(14)[:NOTE_COUNT]
    times_s = np.arange(seconds_to_samples(NOTE_S)) / RATE_HZ
    fade = np.clip(np.minimum(times_s, NOTE_S - times_s) / 0.03, 0, 1)
    notes = [
        (AMPLITUDES[instrument] * rng.uniform(0.8, 1.2, len(HARMONICS)))
        @ np.sin(2 * np.pi * f0_hz * HARMONICS[:, None] * times_s)
        * fade
        for f0_hz in midi_to_hz(midi)
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    samples = 0.1 * np.concatenate(notes)
    soundfile.write(path, samples + rng.normal(0, 1e-4, len(samples)), RATE_HZ)
    bounds_s = NOTE_S * np.arange(NOTE_COUNT + 1)
    return pd.DataFrame({"start_s": bounds_s[:-1], "end_s": bounds_s[1:], "midi": midi})


def index_database(root, kind, rows, columns):
    pd.DataFrame(rows, columns=columns).to_csv(root / kind / "index.csv", index=False)
    return Examples.from_rows(build_index(root / kind, name=kind, kind=kind, cache=root / "cache"))


def write_solos(root):
    rows = [(f"{name}{i}.wav", name, f"p{i}-{name}") for name in AMPLITUDES for i in range(4)]
    for seed, (path, instrument, _) in enumerate(rows):
        write_melody(root / "solos" / path, instrument, seed, 52 + 3 * (seed % 5))
    return index_database(root, "solos", rows, ["path", "instrument", "source"])


def write_duet(root):
    rows = [("duet", f"{name}.wav", name, f"p0-{name}") for name in ("clarinet", "violin")]
    for lowest_midi, (_, path, instrument, _) in zip((50, 64), rows, strict=True):
        notes = write_melody(root / "ensembles" / path, instrument, lowest_midi, lowest_midi)
        notes.to_csv(root / "ensembles" / f"{instrument}.notes.csv", index=False)
        f0_hz = np.repeat(midi_to_hz(notes["midi"].to_numpy()), round(100 * NOTE_S))
        track = pd.DataFrame({"time_s": np.arange(len(f0_hz)) / 100, "f0_hz": f0_hz})
        track.to_csv(root / "ensembles" / f"{instrument}.f0.csv", index=False)
    return index_database(root, "ensembles", rows, ["piece", "path", "instrument", "source"])


@pytest.fixture(scope="session")
def training_params():
    return {"max_rows": 100, "max_k": 5}


@pytest.fixture(scope="session")
def study(tmp_path_factory, training_params):
    root = tmp_path_factory.mktemp("mixes")
    solo_index, ensembles = write_solos(root), write_duet(root)
    extractor = Extractor("features.mixes:extract_solo_views", {"max_duration_s": 60})
    shard = extract_features(solo_index.rows, extractor, root / "features").examples
    solos = gather_mix_solos([shard], solo_index, [])
    plan = plan_mixes(solos, ensembles, {2: 4, 3: 4, 4: 4}, {"all": [0], "papers": [0]}, 4, 10, 60)
    notes = describe_mixes(**plan, shard="0", shard_count=1, min_note_s=MIN_NOTE_S)
    outputs = [
        predict_mixes([notes[method]], solos, plan["parts"], method, MIN_NOTE_S, **training_params)
        for method in MAIN_VIEWS
    ]
    return SimpleNamespace(
        **plan,
        solo_index=solo_index,
        ensembles=ensembles,
        solos=solos,
        notes=notes,
        duet_notes=describe_duets(**plan, min_note_s=MIN_NOTE_S),
        predictions=[output["solos"] for output in outputs],
        mix_trained_predictions=[output["solos_and_mixes"] for output in outputs],
    )
