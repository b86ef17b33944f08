import pandas as pd
import pytest
from tiny_solos import call_experiment

from timbrel.errors import UnsupportedError
from timbrel.store import Examples
from timbrel.studies.solos.predictions import predict_solos


def test_predict_solos_asks_for_second_source():
    rows = pd.DataFrame({"solo": ["a", "b"], "source": ["a", "b"], "instrument": ["oboe", "horn"]})
    with pytest.raises(UnsupportedError, match="one instrument from two sources"):
        call_experiment(predict_solos, {"windows": Examples.from_rows(rows)})
