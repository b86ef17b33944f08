import pandas as pd
import pytest

from timbrel.report.comparison import compare_published
from timbrel.sources import PACKAGE

PAPER_DATABASES = ["sol", "iowa", "mcgill", "prosonus", "vitus"]
ACCURACY_TABLE = pd.DataFrame(
    {
        "taxonomy": "instrument",
        "database": PAPER_DATABASES,
        "classifier": "lda_knn",
        "accuracy_pct": 42.0,
    }
)


def compare_sol_accuracy(same_databases, other_databases):
    tables = {
        "minus1": ACCURACY_TABLE,
        "self_classification": ACCURACY_TABLE.assign(ci_low_pct=1, ci_high_pct=2),
    }
    table = compare_published(
        tables, [PACKAGE / "report/published/notes.csv"], same_databases, other_databases
    )
    return table.query("taxonomy == 'instrument' and subject == 'sol' and metric == 'accuracy_pct'")


def test_compare_published_leaves_unmapped_value_empty():
    ours = (
        compare_sol_accuracy([], PAPER_DATABASES)
        .query("experiment == 'minus1'")
        .set_index("condition")["ours"]
    )
    assert ours.dropna().to_dict() == {"lda_knn": 42}
    assert "bp80" in ours


@pytest.mark.parametrize(
    ("same_databases", "other_databases", "comparable"),
    [
        ([], PAPER_DATABASES, set()),
        (["sol"], PAPER_DATABASES[1:], {"self_classification"}),
        (PAPER_DATABASES, ["mine"], {"self_classification"}),
        (PAPER_DATABASES, [], {"self_classification", "minus1"}),
    ],
)
def test_compare_published_marks_same_data_only_if_declared(
    same_databases, other_databases, comparable
):
    assert (
        set(compare_sol_accuracy(same_databases, other_databases).query("same_data")["experiment"])
        == comparable
    )
