import numpy as np
import pytest
from made_tones import STEADY_AMPLITUDES, build_note, measure_amplitude, synthesize_steady_tone

from timbrel.dsp.grid import HOP, RATE_HZ
from timbrel.polyphony.chunks import build_anti_chunk, build_chunk
from timbrel.polyphony.reduction import ATTACK_FRAMES, SourceReducer


@pytest.mark.parametrize("picker", ["threshold", "extrema", "hybrid"])
@pytest.mark.parametrize("window_s", [0.092, 0.184])
def test_reduce_chunk_separates_two_notes_by_chunk_and_anti_chunk(picker, window_s):
    amplitudes = STEADY_AMPLITUDES[:3]
    notes = [build_note(400, amplitudes=amplitudes), build_note(550, amplitudes=amplitudes)]
    mix = synthesize_steady_tone(400, amplitudes) + synthesize_steady_tone(550, amplitudes)
    reducer = SourceReducer(mix, picker=picker, window_s=window_s)
    lower = reducer.reduce_chunk(build_chunk(notes[0]))
    upper = reducer.reduce_chunk(build_anti_chunk(notes[0], notes))
    assert measure_amplitude(lower, 400) == pytest.approx(0.1, rel=0.02)
    assert measure_amplitude(upper, 550) == pytest.approx(0.1, rel=0.02)
    assert max(measure_amplitude(lower, 550), measure_amplitude(upper, 400)) < 0.002


def test_reduce_chunk_returns_single_note_unchanged_with_attack_frames():
    tone = synthesize_steady_tone(400)
    reducer = SourceReducer(tone, picker="threshold")
    reduced = reducer.reduce_chunk(build_chunk(build_note(400, 10, 40)))
    start = (10 - ATTACK_FRAMES) * HOP - HOP // 2
    np.testing.assert_allclose(reduced, tone[start : start + 32 * HOP], atol=1e-3)


def test_reduce_chunk_removes_upper_octave_only_with_anti_chunk():
    lower, upper = [0.05] * 5, [0.2, 0.2]
    notes = [build_note(300, amplitudes=lower), build_note(600, amplitudes=upper)]
    reducer = SourceReducer(synthesize_steady_tone(300, lower) + synthesize_steady_tone(600, upper))
    unscaled = reducer.reduce_chunk(build_chunk(notes[0]))
    rescaled = reducer.reduce_chunk(build_chunk(notes[0]), build_anti_chunk(notes[0], notes))
    assert measure_amplitude(unscaled, 600) == pytest.approx(0.25, rel=0.03)
    amplitudes = [measure_amplitude(rescaled, 300 * h) for h in range(1, 6)]
    assert amplitudes == pytest.approx(lower, rel=0.1)
    assert measure_amplitude(reducer.reduce_chunk(build_chunk(notes[1])), 900) < 0.002


def test_reduce_chunk_does_not_rescale_unison():
    notes = [build_note(400), build_note(400)]
    reducer = SourceReducer(2 * synthesize_steady_tone(400))
    reduced = reducer.reduce_chunk(build_chunk(notes[0]), build_anti_chunk(notes[0], notes))
    assert measure_amplitude(reduced, 800) == pytest.approx(0.1, rel=0.02)


def test_reduce_chunk_returns_silence_for_silence():
    reducer = SourceReducer(np.zeros(RATE_HZ, np.float32))
    assert not reducer.reduce_chunk(build_chunk(build_note(400))).any()
