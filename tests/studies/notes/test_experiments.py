"""What holds for every experiment on notes."""

import numpy as np
import pandas as pd
import pytest
from note_examples import (
    SEPARABLE_NOTES,
    SHUFFLED_NOTES,
    TAXONOMIES,
    is_at_chance,
    make_notes,
    predict_with_lda_knn,
)

from timbrel.errors import TimbrelError, UnsupportedError
from timbrel.evaluate import protocols
from timbrel.evaluate.predict import LeakError
from timbrel.report.sections import outliers as outlier_sections
from timbrel.report.sections import selection as selection_sections
from timbrel.sources import import_function
from timbrel.studies.notes import (
    breakdowns,
    contamination,
    descriptors,
    leaks,
    length,
    networks,
    outliers,
    selection,
)
from timbrel.studies.predictions import predict_notes


@pytest.mark.parametrize(
    "experiment",
    [
        lambda notes: selection.compare_selectors(notes, TAXONOMIES, 4),
        lambda notes: selection.compare_scalings(notes, TAXONOMIES, None, 4, 4, 0)["normalization"],
        lambda notes: outliers.compare_removers_across_databases(notes, TAXONOMIES, 3, 0),
        lambda notes: descriptors.compare_descriptor_sets(notes, TAXONOMIES, 0),
        lambda notes: pd.concat(
            networks.count_network_epochs(notes, TAXONOMIES, seed) for seed in range(4)
        ),
    ],
    ids=["selectors", "normalization", "outlier_minus1", "descriptor_sets", "net_epochs"],
)
def test_experiment_is_accurate_on_true_labels_and_at_chance_on_shuffled_ones(experiment):
    assert is_at_chance(experiment(SHUFFLED_NOTES)["accuracy_pct"])
    assert experiment(SEPARABLE_NOTES)["accuracy_pct"].mean() > 85


def plant_leak(monkeypatch, should_leak):
    """Add a test row to the training rows of each split for which ``should_leak(rows)`` holds."""

    def wrap_splitter(splitter):
        def split_with_leak(rows, *args, **kwargs):
            for split in splitter(rows, *args, **kwargs):
                leaked = split.test[: int(should_leak(rows))]
                yield split._replace(train=np.r_[split.train, leaked])

        return split_with_leak

    for name in ("split_minus1", "split_mutual", "split_self_classification"):
        monkeypatch.setattr(protocols, name, wrap_splitter(getattr(protocols, name)))


EXPERIMENTS = {
    "minus1": lambda notes: predict_with_lda_knn(notes, "minus1"),
    "elimination": lambda notes: selection.build_elimination_tables(notes, TAXONOMIES, 2, 4, 0),
    "normalization": lambda notes: selection.compare_scalings(notes, TAXONOMIES, None, 2, 4, 0),
    "selectors": lambda notes: selection.compare_selectors(notes, TAXONOMIES, 4),
    "descriptor_sets": lambda notes: descriptors.compare_descriptor_sets(notes, TAXONOMIES, 0),
    "note_length": lambda notes: length.compare_note_lengths(
        notes, [notes.assign(length_s=0.5)], TAXONOMIES
    ),
    "joint_lda": lambda notes: leaks.measure_joint_lda_leak(notes, TAXONOMIES),
    "other_leaks": lambda notes: leaks.measure_other_leaks(notes, notes, TAXONOMIES),
    "random_labels": lambda notes: networks.run_memorization_control(notes, TAXONOMIES, 5, 0),
    "net_epochs": lambda notes: networks.count_network_epochs(notes, TAXONOMIES, 0),
    "outlier_removal": lambda notes: outliers.compare_removers_within_database(
        notes, TAXONOMIES, None, 2, 2, 0
    ),
    "outlier_minus1": lambda notes: outliers.compare_removers_across_databases(
        notes, TAXONOMIES, 2, 0
    ),
    "contamination": lambda notes: contamination.build_contamination_tables(
        notes, None, True, 5, 2, 2, 0
    ),
}


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_experiment_refuses_split_with_planted_leak(name, monkeypatch):
    plant_leak(monkeypatch, lambda rows: True)
    with pytest.raises(LeakError, match="is on both sides of split"):
        EXPERIMENTS[name](make_notes(False, database_size=24, descriptor_count=8))


@pytest.mark.parametrize("name", ["elimination", "normalization", "contamination"])
def test_experiment_refuses_inner_split_with_planted_leak(name, monkeypatch):
    # The outer splits are of one whole database; the inner ones are of other numbers of rows.
    plant_leak(monkeypatch, lambda rows: len(rows) != 24)
    with pytest.raises(LeakError, match="is on both sides of split"):
        EXPERIMENTS[name](make_notes(False, database_size=24, descriptor_count=8))


def test_experiment_refuses_unsupported_data_with_reason():
    with pytest.raises(UnsupportedError, match="add a `dynamic` column"):
        breakdowns.build_dynamic_tables(SEPARABLE_NOTES, [], SEPARABLE_NOTES)
    with pytest.raises(UnsupportedError, match="6 recordings each of two instruments"):
        selection.build_elimination_tables(make_notes(False, database_size=8), TAXONOMIES, 2, 2, 0)
    with pytest.raises(UnsupportedError, match="at least two databases"):
        leaks.measure_joint_lda_leak(
            SEPARABLE_NOTES.take(SEPARABLE_NOTES.rows["database"] == "a"), TAXONOMIES
        )
    with pytest.raises(TimbrelError, match="choose from a, b, c"):
        selection.compare_scalings(SEPARABLE_NOTES, TAXONOMIES, "sol", 2, 2, 0)


@pytest.mark.filterwarnings("ignore:No artists with labels")
@pytest.mark.parametrize("taxonomy", ["instrument", "articulation"])
def test_report_renders_tables_of_smallest_supported_study(taxonomy):
    """Under `articulation` there is only one class, so most tables are empty."""
    notes, names = (
        make_notes(False, database_size=12, descriptor_count=8).assign(dynamic="p", vibrato="no"),
        [taxonomy],
    )
    # A database of one note of each instrument can be trained on, but not self-classified.
    notes = notes.take(np.arange(26))
    minus1, mutual, leave_one_out = (
        predict_notes(notes, protocol, "lda_knn", names, 2, 0)
        for protocol in ("minus1", "mutual", "leave_one_out")
    )
    tables = {
        **selection.build_elimination_tables(notes, names, 2, 4, 0),
        **selection.compare_scalings(notes, names, None, 2, 4, 0),
        **breakdowns.build_dynamic_tables(notes, [minus1], mutual),
        **breakdowns.build_vibrato_tables(notes, [minus1], mutual),
        **outliers.find_bad_samples(notes, names),
        **outliers.compare_removers_within_database(notes, names, None, 2, 2, 0),
        **contamination.build_contamination_tables(notes, None, True, 5, 2, 2, 0),
        "elimination_selectors": selection.compare_selectors(notes, names, 4),
        "descriptor_sets": descriptors.compare_descriptor_sets(notes, names, 0),
        "note_length": length.compare_note_lengths(notes, [notes.assign(length_s=0.5)], names),
        "joint_lda": leaks.measure_joint_lda_leak(notes, names),
        "joint_lda_other_leaks": leaks.measure_other_leaks(notes, leave_one_out, names),
        "random_labels": networks.run_memorization_control(notes, names, 20, 0),
        "net_epochs": networks.count_network_epochs(notes, names, 0),
        "outlier_minus1": outliers.compare_removers_across_databases(notes, names, 2, 0),
    }
    assert tables["elimination"].empty == (taxonomy == "articulation")
    assert not tables["contamination_curves"].empty  # always by instrument
    for section in selection_sections.SECTIONS + outlier_sections.SECTIONS:
        if "descriptor_audit" not in section.tables:
            assert set(section.tables) <= set(tables)
            assert "nan" not in section.answer(tables)
        for figure in section.figures:
            draw_figure = import_function(figure.reference)
            figure_tables = [tables[name] for name in figure.table_names]
            has_data = any(axes.has_data() for axes in draw_figure(*figure_tables).axes)
            assert has_data or all(table.empty for table in figure_tables), figure.name
