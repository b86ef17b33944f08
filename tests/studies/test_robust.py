import numpy as np
import pandas as pd
import pytest

from timbrel.descriptors.families import details
from timbrel.descriptors.note_analysis import ALONE
from timbrel.store import Examples
from timbrel.studies import robust


def test_build_calibration_tables_matches_worked_example():
    rows = pd.DataFrame({"database": list("pppq"), "truth": list("aaba"), "predicted": "a"})
    rows = rows.assign(taxonomy="instrument", classifier="robust", testable=True)
    confidences = np.array([0.95, 0.55, 0.99, 0.92])
    tables = robust.build_calibration_tables(
        [Examples(rows, pd.DataFrame({"a": confidences, "b": 1 - confidences}))]
    )
    table = tables["calibration"].set_index("database")
    assert table["sure_share_pct"].to_dict() == pytest.approx({"all": 75, "p": 200 / 3, "q": 100})
    assert table["sure_accuracy_pct"].to_dict() == pytest.approx(
        {"all": 200 / 3, "p": 50, "q": 100}
    )
    assert tables["calibration_curve"][["from_pct", "notes"]].to_numpy().tolist() == [
        [50, 1],
        [90, 3],
    ]


def make_notes(databases):
    """``general`` separates the classes in every database but p; ``local`` only in p, q and r."""
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"database": np.repeat(list(databases), 60)})
    codes = np.arange(len(rows)) % 2
    rows = rows.assign(
        instrument=np.where(codes, "a", "b"),
        source=rows.index.astype(str),
        collection=rows["database"],
        augmented=False,
    )
    features = {
        "general": codes * (rows["database"] != "p"),
        "local": codes * rows["database"].isin(list("pqr")),
    }
    values = pd.DataFrame(features) + 0.05 * rng.normal(size=(len(rows), 2))
    return Examples(
        rows, values.reindex(columns=[*features, ALONE, *details.NAMES], fill_value=1.0)
    )


def test_build_ablation_tables_selects_nested_design_without_test_database(monkeypatch):
    designs = {
        name: robust.Design({}, lambda notes, feature=feature: notes.select([feature]))
        for name, feature in {"robust": "general", "local": "local"}.items()
    }
    monkeypatch.setattr(robust, "DESIGNS", designs)
    table = robust.build_ablation_tables(make_notes("pqrst"))["ablation_per_database"]
    p_scores = table[table["database"] == "p"].set_index("design")
    assert p_scores["accuracy_pct"]["local"] == 100
    assert p_scores["chosen"][robust.NESTED] == "robust"
    assert p_scores["accuracy_pct"][robust.NESTED] < 70


def test_build_ablation_tables_omits_nested_estimate_for_two_databases():
    table = robust.build_ablation_tables(make_notes("qr"))["ablation"]
    assert table["design"].tolist() == list(robust.DESIGNS)
    assert table["accuracy_pct"].min() == 100
