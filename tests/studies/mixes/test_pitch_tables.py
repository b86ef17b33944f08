from timbrel.studies.mixes.pitch_tables import build_multipitch_tables


def test_build_multipitch_tables_scores_annotated_duet(study):
    table = build_multipitch_tables(study.ensembles, 60)["multipitch"]
    assert table["voices"].tolist() == [2]
    assert table["f_measure"].item() > 0.8
