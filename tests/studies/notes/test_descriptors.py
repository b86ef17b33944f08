import numpy as np
import pandas as pd
from tiny_study import RATE_HZ, write_note

from timbrel.descriptors import sets
from timbrel.descriptors.describe import describe
from timbrel.store import Examples
from timbrel.studies.notes import (
    descriptors,
)


def test_audit_descriptors_flags_constant_and_level_dependent_descriptors(tmp_path):
    write_note(tmp_path / "a.wav", "oboe", 0)
    values = pd.DataFrame([describe(np.sin(np.arange(9000.0)), RATE_HZ)] * 2)
    values.iloc[1, 1:] = 2 * values.iloc[1, 1:].abs() + 1
    rows = pd.DataFrame({"file": [tmp_path / "a.wav"] * 2, "start_s": 0.0, "end_s": np.nan})
    table = descriptors.audit_descriptors(Examples(rows, values), 1).set_index("descriptor")
    assert list(table.index[table["constant"]]) == [values.columns[0]]
    assert set(table.index[table["level_dependent"]]) == set(sets.LEVEL_DEPENDENT)
