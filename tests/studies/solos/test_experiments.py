"""What holds for every experiment on solos."""

import numpy as np
import pytest
from tiny_solos import EXPERIMENTS, build_inputs, call_experiment, run_experiments

from timbrel.evaluate import players
from timbrel.evaluate.predict import LeakError
from timbrel.report.comparison import compare_published
from timbrel.report.rendering import render_figure
from timbrel.report.sections.solos import SECTIONS
from timbrel.sources import PACKAGE
from timbrel.studies.solos.predictions import predict_solos


@pytest.mark.parametrize("experiment", [predict_solos, *EXPERIMENTS.values()])
def test_experiment_refuses_leaky_split(inputs, experiment, monkeypatch):
    def leak_test_row(rows, splits, max_rows):
        return (split._replace(train=np.append(split.train, split.test[:1])) for split in splits)

    monkeypatch.setattr(players, "subsample_training_rows", leak_test_row)
    with pytest.raises(LeakError, match="is on both sides"):
        call_experiment(experiment, inputs)


def test_experiments_flag_rendered_solos(tables):
    assert [name for name, table in tables.items() if not table["rendered"].any()] == []


def test_experiments_flag_unknown_players(tables):
    for name, table in tables.items():
        assert table.columns[-1] == "players_unknown", name
        assert table["players_unknown"].all(), name
    with_players = {name: table.assign(players_unknown=False) for name, table in tables.items()}
    for section in SECTIONS:
        assert "players of some of these recordings are unknown" in section.answer(tables)
        assert "are unknown" not in section.answer(with_players)


def test_experiments_fill_report(tables):
    for section in SECTIONS:
        assert "%" in section.answer(tables)
        assert "nothing to score" not in section.answer(tables)
        assert set(section.tables) <= set(tables)
    images = render_figure("report.figures.solos:plot_trees", [tables["taxonomies_trees"]])
    assert images["png"].startswith(b"\x89PNG")
    comparison = compare_published(tables, [PACKAGE / "report" / "published" / "solos.csv"], [], [])
    solo_rows = comparison.query("experiment.str.match('solos_|down_up|taxonomies')")
    assert (solo_rows.groupby("experiment")["ours"].count() > 0).all()


def test_experiments_return_tables_for_minimal_data(tmp_path):
    solos = ["a-oboe", "aa-oboe", "a-flute", "aa-flute"]
    tables = run_experiments(tmp_path, build_inputs(tmp_path, solos, 2, ["a-guitar"]))
    assert tables["solos_minus1_solo"]["solos"].iloc[-1] == 4
    assert all(section.answer(tables) for section in SECTIONS)
