import pandas as pd

from timbrel.store import Examples
from timbrel.studies.mixes.splits import hold_out_mixes, stack_examples


def test_hold_out_mixes_excludes_tested_players():
    columns = ["mix", "source", "collection"]
    parts = pd.DataFrame(
        [("m", "ann", "hall"), ("m", "bo", "x"), ("n", "bo", "x"), ("n", "di", "x")],
        columns=columns,
    )
    training = pd.DataFrame(
        [
            ("", "ann", "hall", False),  # a tested source's solo
            ("", "Hall:1.wav", "Hall", True),  # a single note of her collection
            ("n", "di", "x", False),  # a note that a tested source accompanies
            ("", "di", "x", False),
            ("", "cy", "hall", False),
            ("", "iowa:1.wav", "iowa", True),
        ],
        columns=[*columns, "from_notes"],
    )
    notes = Examples.from_rows(pd.DataFrame({"mix": ["n", "m"]}))
    rows = stack_examples(notes, Examples.from_rows(training)).rows
    split = hold_out_mixes(rows, "m", parts[:2], parts)
    assert rows["source"][split.train].tolist() == ["di", "cy", "iowa:1.wav"]
    assert split.test.tolist() == [1]
