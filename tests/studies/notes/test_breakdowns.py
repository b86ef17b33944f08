import numpy as np
import pytest
from note_examples import (
    SEPARABLE_NOTES,
    predict_with_lda_knn,
)

from timbrel.studies.notes import (
    breakdowns,
)


def test_build_dynamic_tables_adds_up_to_minus1():
    notes = SEPARABLE_NOTES.assign(
        dynamic=np.resize(["ff", "ff", "pp", "pp", "mf", "mf"], len(SEPARABLE_NOTES))
    )
    minus1 = predict_with_lda_knn(notes, "minus1")
    tables = breakdowns.build_dynamic_tables(notes, [minus1], predict_with_lda_knn(notes, "mutual"))
    table = tables["minus1_by_dynamic"]
    assert list(table["dynamic"].unique()) == ["pp", "mf", "ff"]
    correct_count = (minus1.rows["truth"] == minus1.rows["predicted"]).sum()
    assert table["notes"] @ table["accuracy_pct"] / 100 == pytest.approx(correct_count)
