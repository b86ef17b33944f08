"""Sounds that are too long to hold in memory."""

import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
import soundfile
from made_sounds import RATE_HZ, synthesize_scale, write_sound

from timbrel import TimbrelError, audio, describe
from timbrel.audio.conversion import convert_to_mono
from timbrel.descriptors.describe import describe_file, trim_blocks, trim_samples

MAX_IN_MEMORY = "timbrel.descriptors.describe.MAX_IN_MEMORY_S"


@pytest.mark.parametrize("names", [None, ["harmonic.f0_hz.mean", "temporal.fullness.span"]])
def test_streamed_descriptors_equal_in_memory_descriptors(tmp_path, monkeypatch, names):
    samples = np.pad(synthesize_scale(range(50, 80), noise=0), (20 * RATE_HZ, 20 * RATE_HZ))
    write_sound(path := tmp_path / "a.wav", convert_to_mono(samples, RATE_HZ, 44_100), 44_100)
    expected = describe(*audio.read(path), names)
    assert describe_file(path, names).equals(expected)
    monkeypatch.setattr(MAX_IN_MEMORY, 1)
    for actual in (describe_file(path, names), describe(*audio.read(path), names)):
        assert actual.index.equals(expected.index)
        np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("seed", range(10))
def test_trim_blocks_equals_trim(seed):
    rng = np.random.default_rng(seed)
    mono = rng.normal(0.01, 1e-5, 50_000).astype(np.float32)
    mono[rng.integers(len(mono), size=seed + 1)] = 0.5
    blocks = np.split(mono, np.sort(rng.integers(len(mono), size=seed)))
    np.testing.assert_array_equal(
        np.concatenate([*trim_blocks(lambda: blocks)]), trim_samples(mono)
    )


@pytest.mark.parametrize("offset", [0, 0.5])
def test_describe_rejects_long_silence(monkeypatch, offset):
    monkeypatch.setattr(MAX_IN_MEMORY, 1)
    with pytest.raises(TimbrelError, match=r"^silent"):
        describe(np.full(40 * 44_100, offset), 44_100)


def test_describe_file_reports_length_at_rate_of_file(tmp_path):
    write_sound(path := tmp_path / "a.wav", np.ones(512) / 2, 48_000)
    with pytest.raises(TimbrelError, match=r"^too short: 512 samples"):
        describe_file(path)


def test_describe_does_not_copy_long_array():
    note, names = synthesize_scale([60]), ["spectral.centroid_oct.mean"]
    samples = np.resize(note, 1200 * RATE_HZ).astype(np.float16)
    describe(note, RATE_HZ, names)  # compile the kernels
    tracemalloc.start()
    describe(samples, RATE_HZ, names)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < samples.nbytes


@pytest.mark.slow
def test_describe_file_handles_four_hours_in_two_gigabytes(tmp_path):
    minute = np.resize(synthesize_scale(range(50, 80)), 60 * RATE_HZ)
    with soundfile.SoundFile(path := tmp_path / "a.wav", "w", RATE_HZ, 1) as file:
        for _ in range(240):
            file.write(minute)
    program = (
        "import resource, sys\n"
        "from timbrel.descriptors.describe import describe_file\n"
        "assert describe_file(sys.argv[1]).notna().all()\n"
        "print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)"
    )
    peak_kib = int(subprocess.check_output([sys.executable, "-c", program, path]))
    assert peak_kib < 1 << 20
