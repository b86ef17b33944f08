"""The descriptors of a note in a mix, against the formulas of docs/descriptors.md."""

from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest
from made_tones import RATE_HZ, SAW, synthesize_tone

from timbrel.descriptors.mix_notes import NAMES, NOTE_COLUMNS, describe_notes
from timbrel.polyphony.notes import find_notes


def build_note(frame_count, f0_hz):
    rng = np.random.default_rng(frame_count)
    shape = frame_count, 40
    f0_track_hz = f0_hz * 2 ** rng.normal(0, 0.04, frame_count)
    return SimpleNamespace(
        start_s=1.0,
        end_s=2.0,
        midi=61.5,
        confidence=0.8,
        f0_hz=f0_track_hz,
        partials_hz=np.outer(f0_track_hz, np.arange(1, 41)) * 2 ** rng.normal(0, 0.015, shape),
        amplitudes=rng.lognormal(0, 1, shape) / np.arange(1, 41),
        noise=rng.lognormal(-6, 1, shape),
        shared=rng.random(shape) < rng.choice([0, 0.3, 1], 40),
    )


def compute_references(note):
    """Return each descriptor by name. Locals follow the symbols of the manual."""
    frame_count, f0_hz = len(note.f0_hz), np.median(note.f0_hz)
    count = min(int(7000 / f0_hz), 40)
    h, t = np.arange(1, count + 1), np.arange(frame_count)
    floor = note.amplitudes.max() * 10 ** (-65 / 20)
    level, noise = (20 * np.log10(x[:, :count] + floor) for x in (note.amplitudes, note.noise))
    b = np.where((t < 2) | (t >= frame_count - 2), 0.05, 1)
    v, w = b / b.sum(), b[:, None] * np.where(note.shared[:, :count], 0.02, 1)
    u, envelope = w.sum(axis=0) / b.sum(), np.zeros(frame_count)
    for _ in range(2):
        profile = np.average(level - envelope[:, None], 0, w)
        envelope = np.average(level - profile, 1, w * 10 ** (profile / 40))
    is_anchor = u >= min(0.2, u.max())
    filled = np.minimum(profile, np.interp(h, h[is_anchor], profile[is_anchor]) + 3)
    total = 10 * np.log10(np.sum(10 ** (filled / 10)))
    r = level - profile - envelope[:, None]
    c = 1200 * np.log2(note.partials_hz[:, :count] / np.outer(note.f0_hz, h))
    k, tau = np.clip(1200 * np.log2(note.f0_hz / f0_hz), -100, 100), t - t.mean()
    m = v @ (tau * envelope) / (v @ tau**2 + 1)

    values = {}
    for n in range(1, 17):
        values[f"partials.level_{n}_db.raw"] = profile[n - 1] - total if n <= count else -65
        values[f"partials.level_{n}_db.filled"] = filled[n - 1] - total if n <= count else -65
        values[f"partials.unshared_{n}.mean"] = u[n - 1] if n <= count else 0
    for hz in np.geomspace(250, 7200, 28) - 150:
        level_db = np.interp(hz, h * f0_hz, filled - total)
        is_inside = 0.8 <= hz / f0_hz <= count + 1
        values[f"partials.level_at_{hz:.0f}_hz_db.filled"] = level_db if is_inside else -65
    padded = np.pad(filled, 1, "edge")
    terms = {
        "shimmer": abs(r),
        "flutter": abs(np.diff(r, axis=0, prepend=r[:1])),
        "jitter": np.minimum(abs(np.diff(c, axis=0, prepend=c[:1])), 30),
        "stretch": c.clip(-20, 20),
        "clarity": level - noise,
        "noise": filled - total - (level - noise),
        "trend": 12 * r * (t[:, None] / frame_count - 0.5),
        "attack": r[:2].mean(axis=0),
        "bloom": np.tanh(r * envelope[:, None] / 4),
        "roughness": abs(filled - (padded[:-2] + padded[2:]) / 2),
        "clean": u,
    }
    for start, stop in pairwise([1, 2, 3, 5, 9, 17, 41]):
        weights = w * ((start <= h) & (h < stop))
        for name, term in terms.items():
            mean = (weights * term).sum() / weights.sum() if weights.any() else 0
            is_log = name in ("shimmer", "flutter", "jitter")
            values[f"partials.{name}.from_{start}"] = np.log1p(5 * mean) if is_log else mean
    for index in (0, 1, 2, 3, 5, 8, 12):
        values[f"envelope.level_db.frame_{index}"] = envelope[: index + 1][-1] - envelope.max()
    curvatures = [abs(k[i] - (k[i - 4] + k[i + 4]) / 2) for i in range(4, frame_count - 4)]
    return values | {
        "envelope.level_db.trend": np.arcsinh(10 * m),
        "envelope.level_db.wobble": np.log1p(5 * v @ abs(envelope - m * tau)),
        "envelope.level_db.flutter": np.log1p(20 * v[1:-1] @ abs(np.diff(envelope, 2))),
        "envelope.level_db.peak": envelope.argmax() / frame_count,
        "envelope.level_db.last": envelope[-1] - envelope.max(),
        "pitch.cents.first": np.arcsinh(k[0] / 5),
        "pitch.cents.second": np.arcsinh(k[1] / 5),
        "pitch.cents.wobble": np.log1p(v @ abs(k)),
        "pitch.cents.flutter": np.log1p(3 * v[1:] @ abs(np.diff(k))),
        "pitch.cents.vibrato": np.log1p(np.median(curvatures)) if frame_count > 10 else 1,
        "pitch.midi.median": note.midi,
        "note.log_frames.span": np.log(frame_count),
        "note.confidence_pct.mean": 80,
    }


@pytest.mark.parametrize(("frame_count", "f0_hz"), [(40, 110), (25, 440), (6, 1500)])
def test_describe_notes_follows_formulas(frame_count, f0_hz):
    note = build_note(frame_count, f0_hz)
    row, references = describe_notes([note]).iloc[0], compute_references(note)
    assert row[NOTE_COLUMNS].tolist() == [1, 2, 61.5]
    expected = {name: references[name] for name in NAMES}
    assert row[NAMES].to_dict() == pytest.approx(expected, rel=1e-5, abs=1e-6)


def test_describe_notes_keeps_columns_without_notes():
    table = describe_notes([])
    assert table.empty
    assert list(table.columns) == [*NOTE_COLUMNS, *NAMES]
    assert len(set(NAMES)) == 150


def describe_samples(samples):
    return describe_notes(find_notes(samples, RATE_HZ)).sort_values("midi")


def test_describe_notes_gives_levels_relative_to_note_at_any_gain():
    expected_db = 10 * np.log10(SAW**2 / (SAW**2).sum())
    for gain in (1, 0.02):
        note = describe_samples(gain * synthesize_tone(57)).iloc[0]
        levels_db = [note[f"partials.level_{h}_db.filled"] for h in range(1, 11)]
        np.testing.assert_allclose(levels_db, expected_db, atol=0.5)


def test_describe_notes_interpolates_shared_partial():
    lower = describe_samples(synthesize_tone(57) + 3 * synthesize_tone(64.02)).iloc[0]
    true_db = lower["partials.level_1_db.filled"] + 20 * np.log10(SAW[2])
    assert lower["partials.unshared_3.mean"] < 0.1
    assert lower["partials.level_3_db.raw"] > true_db + 9
    assert lower["partials.level_3_db.filled"] == pytest.approx(true_db, abs=4)
