import numpy as np
from made_tones import RATE_HZ

from timbrel.descriptors.mix_notes import NAMES
from timbrel.features.accompanied import extract_accompanied


def test_extract_accompanied_returns_no_rows_for_silence():
    assert extract_accompanied(np.zeros(RATE_HZ), RATE_HZ).values.shape == (0, len(NAMES))
