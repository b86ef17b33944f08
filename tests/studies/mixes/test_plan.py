import pandas as pd
import pytest

from timbrel.errors import UnsupportedError
from timbrel.evaluate import requirements
from timbrel.store import Examples
from timbrel.studies.mixes.plan import draw_mixes, plan_mixes


@pytest.mark.parametrize(("piece_count", "expected_split_count"), [(3, 1), (4, 4)])
def test_plan_mixes_splits_pieces_that_use_every_source(study, piece_count, expected_split_count):
    duet = study.ensembles.rows
    rows = pd.concat(
        duet.assign(piece=str(index), source=f"p{index}-" + duet["instrument"])
        for index in range(piece_count)
    )
    plan = plan_mixes(study.solos, Examples.from_rows(rows), {2: 1}, {"all": [0]}, 4, 10, 60)
    assert plan["parts"].rows.query("lineup == 'pieces'")["split"].nunique() == expected_split_count


@pytest.mark.parametrize("seed", range(3))
def test_draw_mixes_is_seeded_and_stays_within_folds(seed):
    rows = [(name, f"{name}{index}", 9 + 7 * index) for name in "abcde" for index in range(4)]
    solos = pd.DataFrame(rows, columns=["instrument", "source", "solo_s"])
    arguments = solos.assign(offset_s=2.0, solo_rms=0.1), {2: 9, 5: 3}, 6, 10
    parts = draw_mixes(*arguments, seed)
    assert parts.equals(draw_mixes(*arguments, seed))
    assert not parts["source"].equals(draw_mixes(*arguments, seed + 1)["source"])
    assert parts.groupby("mix")["instrument"].nunique().tolist() == [2] * 9 + [5] * 3
    assert parts.groupby("source")["split"].nunique().max() == 1
    assert not parts.duplicated(["voices", "source", "offset_s"]).any()
    assert (parts["offset_s"] + parts["duration_s"] <= 2 + parts["solo_s"]).all()


def test_require_mixable_solos_asks_for_two_instruments():
    solos = pd.DataFrame({"instrument": ["piano", "piano", "flute", "flute", "oboe"]})
    for rows in (solos.assign(source=list("abcde")), pd.DataFrame()):
        with pytest.raises(UnsupportedError, match="two instruments"):
            requirements.require_mixable_solos(rows)
