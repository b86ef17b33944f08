import pytest

from timbrel.studies.mixes.mix_tables import build_mixes_miqr_tables, build_mixes_tables

MIN_DURATIONS_S = [0.25, 0.5]


def test_build_mixes_tables_ranks_both_methods_above_baseline(study):
    tables = build_mixes_tables(
        study.predictions, study.mix_trained_predictions, study.parts, MIN_DURATIONS_S
    )
    assert sorted(tables["mixes"]["voices"]) == [2, 2, 2, 3, 3, 3]
    scores = tables["mixes"].groupby("method")["instrument_pct"].mean()
    assert min(scores["source_reduction"], scores["resynthesis"]) > scores["unfiltered"]
    assert tables["mixes_paper_instruments"].empty


@pytest.mark.parametrize("is_unknown", [False, True])
def test_build_mixes_tables_flags_unknown_players(study, is_unknown):
    assert not study.parts.rows["players_unknown"].any()
    parts = study.parts.assign(players_unknown=is_unknown)
    tables = build_mixes_tables(study.predictions, study.mix_trained_predictions, parts, [0.25])
    for table in tables.values():
        assert table.columns[-1] == "players_unknown"
        assert (table["players_unknown"] == is_unknown).all()


def test_build_mixes_miqr_tables_removes_given_share(study):
    tables = build_mixes_miqr_tables(study.predictions, study.parts, MIN_DURATIONS_S, 20)
    table = tables["mixes_miqr"]
    assert table["removed_pct"].between(15, 25).all()
    assert (table["instrument_dropped_as_wrong_pct"] <= table["instrument_before_pct"]).all()
