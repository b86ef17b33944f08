import pytest
from made_tones import build_note

from timbrel.polyphony.chunks import build_anti_chunk, prolong_chunk


def test_build_anti_chunk_has_other_partials_only_where_they_overlap():
    notes = [build_note(440, 10, 20), build_note(300, 15, 40), build_note(500, 30, 40)]
    anti_chunk = build_anti_chunk(notes[0], notes)
    assert (anti_chunk.first_frame, anti_chunk.partials_hz.shape) == (10, (10, 8))
    assert anti_chunk.partials_hz[:, 0].tolist() == [0] * 5 + [300] * 5


@pytest.mark.parametrize(
    ("step_semitones", "other_semitones", "extending_rules"),
    [(2, -12, ["nearer", "tone"]), (5, -12, ["nearer"]), (1, -3, ["nearer"]), (5, -3, [])],
)
@pytest.mark.parametrize("rule", ["nearer", "tone"])
def test_prolong_chunk_follows_rule(step_semitones, other_semitones, extending_rules, rule):
    first, second = build_note(440, 0, 15), build_note(440 * 2 ** (step_semitones / 12), 17, 70)
    notes = [first, second, build_note(440 * 2 ** (other_semitones / 12), 0, 70)]
    chunk, is_extended = prolong_chunk(first, notes, rule), rule in extending_rules
    assert (chunk.first_frame, chunk.end_frame) == (0, 50 if is_extended else 15)
    assert chunk.partials_hz[-1, 0] == (second if is_extended else first).f0_hz[0]


def test_prolong_chunk_extends_backwards():
    notes = [build_note(415, 0, 60), build_note(440, 60, 80)]
    chunk = prolong_chunk(notes[1], notes, "tone")
    assert chunk.first_frame == 30
    assert chunk.partials_hz[:, 0].tolist() == [415] * 30 + [440] * 20
