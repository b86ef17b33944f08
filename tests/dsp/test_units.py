import librosa
import numpy as np
import pytest

from timbrel.dsp import units

VALUES = np.array([21, 69, 100.5], np.float32)


def test_conversions_match_librosa():
    assert units.midi_to_hz(VALUES) == pytest.approx(librosa.midi_to_hz(VALUES))
    assert units.hz_to_midi(VALUES) == pytest.approx(librosa.hz_to_midi(VALUES))
    assert units.hz_to_mel(VALUES) == pytest.approx(librosa.hz_to_mel(VALUES, htk=True), 1e-5)
    assert units.mel_to_hz(VALUES) == pytest.approx(librosa.mel_to_hz(VALUES, htk=True), 1e-5)


def test_logarithmic_scales_match_reference_values():
    assert units.ratio_to_cents(0.5) == -1200
    assert units.hz_to_bark(1000) == pytest.approx(8.5, abs=0.02)
    assert units.power_to_db(np.array([0, 99.0]), floor=1) == pytest.approx([0, 20])


@pytest.mark.parametrize("convert", [units.hz_to_midi, units.midi_to_hz, units.power_to_db])
def test_conversion_keeps_float32(convert):
    assert convert(VALUES).dtype == np.float32
