import pytest

from timbrel.studies.mixes import duet_tables
from timbrel.studies.mixes.predictions import predict_duets

MIN_DURATIONS_S = [0.25, 0.5]


@pytest.fixture(scope="module")
def variants(study, training_params):
    return predict_duets(study.duet_notes, study.solos, study.parts, **training_params)


def test_build_duets_tables_grades_duet(study):
    tables = duet_tables.build_duets_tables(study.predictions, study.parts, study.truth)
    assert tables["duets"].set_index("method")["instrument_pct"]["resynthesis"] > 70
    assert (tables["duets_roll"]["method"] == "truth").sum() == 16


def test_build_duets_variants_table_counts_anti_chunks_and_windows_twice(study, variants):
    table = duet_tables.build_duets_variants_table(variants, study.parts, MIN_DURATIONS_S)
    table = table.query("descriptors == 'full' and min_note_s == 0.25").set_index("variant")
    assert table["notes"]["anti_chunks"] == 2 * table["notes"]["default"]
    assert table["instrument_pct"]["unfiltered_windows"] <= 50


def test_build_chunk_lengths_tables_peaks_at_true_length(study, variants):
    bins = duet_tables.build_chunk_lengths_tables(
        study.predictions, variants, study.parts, MIN_DURATIONS_S
    )["chunk_lengths"]
    assert bins["length_s"][bins["chunks"].idxmax()] == 0.6
