import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from descriptor_sounds import (
    RATE_HZ,
    build_times_s,
    synthesize_harmonics,
    synthesize_noise,
    synthesize_played_note,
)
from hypothesis import given, settings
from hypothesis import strategies as st

from timbrel import TimbrelError, describe
from timbrel.audio.conversion import convert_to_mono
from timbrel.descriptors import sets
from timbrel.descriptors.essid.frames import essid_frames

F0, CENTROID = "harmonic.f0_hz.mean", "spectral.centroid_hz.mean"
WAVEFORMS = {
    "silence": lambda t, hz: 0 * t,
    "offset": lambda t, hz: 0 * t + 1,
    "click": lambda t, hz: 1.0 * (t == 0),
    "sine": lambda t, hz: np.cos(2 * np.pi * hz * t),
    "square": lambda t, hz: np.sign(np.cos(2 * np.pi * hz * t)),
    "noise": lambda t, hz: synthesize_noise(len(t) / RATE_HZ),
}


@pytest.mark.parametrize("value", [0, 0.3])
@pytest.mark.parametrize("rate_hz", [16_000, 44_100])
def test_describe_rejects_silence_with_offset(value, rate_hz):
    with pytest.raises(TimbrelError, match=r"^silent"):
        describe(np.full(rate_hz, value), rate_hz)


@pytest.mark.parametrize("count", [0, 1, 512])
def test_describe_rejects_short_sound_with_both_lengths(count):
    with pytest.raises(TimbrelError, match=rf"^too short: {count} samples.* 2823 \(64 ms\)"):
        describe(synthesize_harmonics(440, rate_hz=44_100)[:count], 44_100)


@pytest.mark.parametrize("duration_s", [0.1, 2])
def test_describe_gives_sine_frequency_as_centroid(duration_s):
    actual = describe(synthesize_harmonics(1000, [1], duration_s, 44_100), 44_100)
    assert actual[[CENTROID, F0]].tolist() == pytest.approx([1000, 1000], rel=0.005)


@pytest.mark.parametrize("rate_hz", [22_050, 44_100, 96_000])
def test_describe_ignores_sample_rate(rate_hz):
    actual = describe(synthesize_harmonics(440, rate_hz=rate_hz), rate_hz)
    assert actual[[F0, CENTROID]].tolist() == pytest.approx([440, 2420], rel=0.002)


def test_describe_ignores_bandwidth():
    wide = synthesize_played_note(44_100)
    narrow = convert_to_mono(convert_to_mono(wide, 44_100, 16_000), 16_000, 44_100)
    np.testing.assert_allclose(describe(narrow, 44_100), describe(wide, 44_100), 0.02, 0.02)


def test_describe_trims_quiet_noise():
    note = synthesize_harmonics(440)
    hiss = 1e-4 * note.std() * synthesize_noise(3)
    actual = describe(np.concatenate([hiss, note, hiss]), RATE_HZ)
    np.testing.assert_allclose(actual, describe(note, RATE_HZ), 1e-3, 1e-3)


@pytest.mark.parametrize("gain_db", [-34, -60, 180])
def test_describe_depends_on_gain_only_in_level_descriptors(gain_db):
    quiet, loud = (
        describe(synthesize_played_note() * 10 ** (gain_db / 20), RATE_HZ),
        describe(synthesize_played_note(), RATE_HZ),
    )
    moved = ~np.isclose(quiet, loud, 1e-3, 1e-3)
    assert tuple(loud.index[moved]) == sets.LEVEL_DEPENDENT
    assert (quiet - loud)[moved].tolist() == pytest.approx([gain_db, 0.23 * gain_db], abs=1e-3)


def test_describe_is_thread_safe_and_accepts_read_only_samples():
    sounds = [
        (synthesize_played_note() + 0.001 * synthesize_noise(1.5, seed=seed)).astype(np.float32)
        for seed in range(8)
    ]
    for sound in sounds:
        sound.flags.writeable = False
    with ThreadPoolExecutor(4) as threads:
        rows = list(threads.map(describe, sounds, [RATE_HZ] * 8))
    assert all(row.equals(describe(s, RATE_HZ)) for row, s in zip(rows, sounds, strict=True))


@settings(max_examples=100, deadline=None, derandomize=True, database=None)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(list(WAVEFORMS)),
            st.floats(0.001, 0.3),
            st.floats(1, 8000),
            st.integers(-30, 9),
        ),
        max_size=4,
    )
)
def test_describe_gives_finite_values(segments):
    parts = [10.0**gain * WAVEFORMS[kind](build_times_s(s), hz) for kind, s, hz, gain in segments]
    sound = np.concatenate([np.zeros(1100), *parts, [1e-3]])
    assert np.isfinite(describe(sound, RATE_HZ)).all()
    assert np.isfinite(essid_frames(sound, RATE_HZ).to_numpy()).all()


@pytest.mark.slow
def test_describe_handles_one_hour_in_750_megabytes():
    script = (
        "import resource, numpy as np, timbrel\n"
        "samples = np.random.default_rng(0).standard_normal(3600 * 16000, np.float32)\n"
        "assert np.isfinite(timbrel.describe(samples, 16000)).all()\n"
        "print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)"
    )
    peak = int(subprocess.check_output([sys.executable, "-c", script]))
    assert peak / (1e6 if sys.platform == "darwin" else 1e3) < 750
