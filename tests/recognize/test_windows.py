import tracemalloc

import numpy as np
import pandas as pd
import pytest

from timbrel.descriptors import sets, spectra
from timbrel.descriptors.frames import Frames, FrameStream, analyse
from timbrel.errors import TimbrelError
from timbrel.features.windows import compute_window_spans
from timbrel.learn.classifiers import make_classifier
from timbrel.recognize.realtime import STEP, RealTime, Solo
from timbrel.recognize.stream import Listener
from timbrel.recognize.windows import describe_windows

RATE_HZ = 22_050


def synthesize_phrase(harmonics, duration_s, seed=0):
    """Return notes of 0.4 s at random pitches."""
    rng = np.random.default_rng(seed)
    count = round(duration_s * RATE_HZ)
    f0_hz = np.repeat(rng.uniform(200, 500, count // 8820 + 1), 8820)[:count]
    phase = 2 * np.pi * np.cumsum(f0_hz) / RATE_HZ
    tone = sum(np.sin(harmonic * phase) / harmonic for harmonic in harmonics)
    return (0.2 * tone + rng.normal(0, 1e-3, count)).astype(np.float32)


@pytest.fixture(scope="module", params=[sets.FULL, sets.GROUPS["spectral.mfcc"][:20]], ids=len)
def model(request):
    sounds = synthesize_phrase([1, 3, 5], 8), synthesize_phrase(range(1, 9), 8)
    windows = [describe_windows(x, RATE_HZ, names=request.param).values for x in sounds]
    labels = np.repeat(["clarinet", "violin"], [len(part) for part in windows])
    return make_classifier("lda_knn").fit(pd.concat(windows), labels)


@pytest.mark.parametrize(
    ("duration_s", "hop_s", "count"), [(30.5, 0.5, 60), (4, 0.25, 13), (30, 0.25, 117), (0.9, 1, 0)]
)
def test_compute_window_spans_gives_published_counts(duration_s, hop_s, count):
    assert len(compute_window_spans(duration_s, 1.0, hop_s)) == count


def test_describe_windows_computes_no_extra_spectra_for_overlap(monkeypatch):
    sample_counts, spectrum = [], spectra.Window.compute_spectrum

    def count_samples(self, samples, hop):
        sample_counts[-1] += len(samples)
        return spectrum(self, samples, hop)

    monkeypatch.setattr(spectra.Window, "compute_spectrum", count_samples)
    results = []
    for hop_s in (1.0, 0.1):
        sample_counts.append(0)
        results.append(describe_windows(synthesize_phrase([1, 2], 4), RATE_HZ, hop_s=hop_s))
    assert [len(windows) for windows in results] == [4, 31]
    assert sample_counts[0] == sample_counts[1] > 0
    np.testing.assert_allclose(results[0].values, results[1].values[::10], atol=1e-4)


def test_describe_windows_omits_pauses():
    hiss = np.random.default_rng(0).normal(0, 2e-4, 3 * RATE_HZ)
    sound = np.concatenate([synthesize_phrase([1, 2], 2), hiss, synthesize_phrase([1, 2], 2)])
    assert list(describe_windows(sound, RATE_HZ, hop_s=1).rows["window"]) == [0, 1, 2, 4, 5, 6]


def test_describe_windows_gives_one_window_for_short_sound():
    rows = describe_windows(synthesize_phrase([1, 2], 0.3), RATE_HZ).rows
    assert rows[["start_s", "end_s"]].to_numpy().tolist() == [[0, pytest.approx(0.3)]]


@pytest.mark.parametrize(
    ("samples", "options", "message"),
    [
        (np.zeros(RATE_HZ), {}, "silent"),
        (np.zeros(0), {}, "too short"),
        (np.full(RATE_HZ, np.nan), {}, "not finite"),
        (np.ones(RATE_HZ), {"hop_s": 0}, "at least one frame"),
        (np.ones(RATE_HZ), {"step": 8}, "from 1 to 7"),
    ],
)
def test_describe_windows_reports_invalid_input(samples, options, message):
    with pytest.raises(TimbrelError, match=message):
        describe_windows(samples, RATE_HZ, **options)


@pytest.mark.parametrize(("window_s", "hop_s"), [(1.0, 0.25), (0.3, 0.7)])
def test_listener_gives_labels_of_whole_file(model, window_s, hop_s):
    sound = np.concatenate(
        [
            synthesize_phrase([1, 3, 5], 2, 1),
            np.zeros(2 * RATE_HZ),
            synthesize_phrase(range(1, 9), 4, 2),
        ]
    )
    options = {"window_s": window_s, "hop_s": hop_s}
    windows = describe_windows(sound, RATE_HZ, names=model.feature_names_in_, **options)
    listener = Listener(model, RATE_HZ, **options)
    assert listener.instrument is None
    blocks = np.split(sound, np.sort(np.random.default_rng(0).integers(len(sound), size=60)))
    labels = [label for block in blocks for label in listener.push(block)] + listener.finish()
    assert [label.start_s for label in labels] == list(windows.rows["start_s"])
    assert [label.instrument for label in labels] == list(model.predict(windows.values))
    assert (labels[0].instrument, listener.instrument) == ("clarinet", "violin")


def test_listener_uses_constant_memory(model):
    listener, block, allocated_bytes = Listener(model, RATE_HZ), synthesize_phrase([1, 2], 10), []
    tracemalloc.start()
    for _ in range(12):
        listener.push(block)
        allocated_bytes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert (
        allocated_bytes[-1] - allocated_bytes[2] < 100_000
    )  # 90 s of even the smaller set's frames take 400 kB


@pytest.mark.parametrize("step", range(2, 8))
def test_frame_stream_repeats_nearest_analysed_frame(step):
    names, rng = ["spectral.centroid_hz.mean"], np.random.default_rng(step)
    for duration_s in rng.uniform(0.1, 1, 8):
        sound = synthesize_phrase([1, 2], duration_s)
        dense = analyse(sound, RATE_HZ, names)["spectral.centroid_hz"]
        stream = FrameStream(RATE_HZ, names, step)
        parts = [stream.push(block) for block in np.array_split(sound, 9)] + [stream.finish()]
        assert [part.first_index for part in parts if len(part)] == [
            sum(map(len, parts[:index])) for index, part in enumerate(parts) if len(part)
        ]
        sparse = Frames.concat(parts)["spectral.centroid_hz"]
        nearest = (np.arange(len(dense)) + step // 2) // step * step
        is_in_range = nearest < len(dense)
        np.testing.assert_allclose(sparse[is_in_range], dense[nearest[is_in_range]], rtol=1e-5)


def test_real_time_listener_gives_labels_of_whole_file():
    timbres = {"clarinet": [1, 3, 5], "violin": range(1, 9)}
    recognizer = RealTime(
        Solo(synthesize_phrase(harmonics, 4, seed), RATE_HZ, name, f"{name} {seed}")
        for name, harmonics in timbres.items()
        for seed in (1, 2)
    )
    sound = np.concatenate(
        [synthesize_phrase(timbres["clarinet"], 2), synthesize_phrase(timbres["violin"], 4.1)]
    )
    windows = describe_windows(sound, RATE_HZ, names=recognizer.names, step=STEP)
    listener = recognizer.listen(RATE_HZ)
    labels = [label for block in np.array_split(sound, 99) for label in listener.push(block)]
    predictions = [label.instrument for label in labels + listener.finish()]
    assert predictions == list(recognizer.model.predict(windows.values))
    assert (predictions[0], listener.instrument, len(recognizer.names)) == (
        "clarinet",
        "violin",
        200,
    )


def test_listener_refuses_unfitted_model():
    with pytest.raises(TimbrelError, match="fitted first"):
        Listener(make_classifier("lda_knn"), RATE_HZ)
