import numpy as np
import pytest
from descriptor_sounds import RATE_HZ, synthesize_played_note
from robust_sounds import synthesize_instrument_note

from timbrel.descriptors.families import details
from timbrel.descriptors.frames import analyse
from timbrel.descriptors.note_analysis import NAMES, NoteAnalysis


def describe_note(samples):
    analysis = NoteAnalysis(samples.astype("f"))
    return dict(
        zip(NAMES, analysis.describe_spans(analysis.single_note_span, alone=True)[0], strict=True)
    )


def test_details_follow_noise_level():
    noise = np.random.default_rng(0).normal(size=RATE_HZ // 2).astype("f")
    low, high = (
        describe_note(synthesize_instrument_note("trumpet") + gain * noise)
        for gain in (0.003, 0.03)
    )
    rise = {name: high[name] - low[name] for name in NAMES}
    assert rise["detail.between_db_28.mean"] == pytest.approx(20, abs=3)
    assert rise["detail.clearance_db_8.mean"] < -12


def test_details_match_sine_and_half_harmonic():
    cycles = 2 * np.pi * 400 * np.arange(RATE_HZ) / RATE_HZ
    sine = describe_note(np.sin(cycles))
    assert sine["detail.peakiness_log_1.mean"] == pytest.approx(np.log(1.5 + 0.5), abs=0.02)
    assert sine["detail.lopsidedness_1.mean"] == pytest.approx(0, abs=0.03)
    assert sine["detail.detuning_log_1.mean"] == pytest.approx(np.log(0.003), abs=0.2)
    assert max(range(1, 17), key=lambda n: sine[f"detail.low_db_{n}.mean"]) == 11  # 339-404 Hz
    rough = describe_note(np.sin(cycles) + 0.003 * np.sin(1.5 * cycles))
    assert max(range(1, 37), key=lambda n: rough[f"detail.bore_db_{n}.mean"]) == 14  # 18 / 12


@pytest.mark.parametrize("step", [1, 7])
def test_analyse_computes_details_on_request(step):
    samples = synthesize_played_note()
    every_frame = analyse(samples, RATE_HZ, details.NAMES)
    stepped = analyse(samples, RATE_HZ, details.NAMES, step)
    for name in ("detail.lopsidedness_2", "detail.low_db_3"):
        np.testing.assert_array_equal(stepped[name][::step], every_frame[name][::step])
