"""Instrument names and traits."""

import pytest

from timbrel.taxonomy import InstrumentTraits, Taxonomy, get_instrument_traits


@pytest.mark.parametrize("name", ["piano", "Grand Piano", "harpsichord", "marimba", "organ"])
def test_get_instrument_traits_marks_chordal_instrument_polyphonic(name):
    traits = get_instrument_traits(name)
    assert traits.polyphonic
    assert not traits.melodic


def test_get_instrument_traits_reads_every_column():
    assert get_instrument_traits("harp") == (True, True, True, range(24, 104), 46)
    assert get_instrument_traits("flute") == (False, False, False, range(60, 97), 73)


def test_get_instrument_traits_marks_unpitched_instrument_not_melodic():
    assert not get_instrument_traits("drums").melodic
    assert get_instrument_traits("cello_pizzicato").melodic


def test_get_instrument_traits_returns_defaults_for_added_instrument():
    assert get_instrument_traits("duduk") == InstrumentTraits()
    assert get_instrument_traits("duduk").melodic
    assert get_instrument_traits("erhu_pizzicato").struck


def test_instruments_csv_has_valid_traits_in_every_row():
    for name, row in Taxonomy().instruments.items():
        traits = get_instrument_traits(name)
        assert {row["polyphonic"], row["inharmonic"]} <= {"true", "false"}, name
        assert traits.midi_program in range(128), name
        assert len(traits.midi_range) > 12 or name == "drums", name


def test_resolve_name_accepts_aliases():
    names = map(Taxonomy().resolve_name, ["French Horn ", "Double bass", "Violoncello", "Vn"])
    assert list(names) == ["horn", "contrabass", "cello", "violin"]


def test_find_instrument_prefers_added_name_to_any_alias():
    taxonomy = Taxonomy([{"name": "alto_sax"}, {"name": "saxophone", "aliases": ["Alto Sax"]}])
    assert [taxonomy.find_instrument(name) for name in ("Alto-Sax", "sax")] == [
        "alto_sax",
        "saxophone",
    ]
