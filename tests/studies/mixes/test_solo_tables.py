from timbrel.studies.mixes.solo_tables import build_resynthesis_solos_tables


def test_build_resynthesis_solos_tables_classifies_resynthesised_notes(study, training_params):
    tables = build_resynthesis_solos_tables(study.solos, 0.25, 4, 0, **training_params)
    accuracies_pct = tables["resynthesis_solos"].set_index(["method", "instrument"])["accuracy_pct"]
    assert accuracies_pct["resynthesis", "mean"] > 80
