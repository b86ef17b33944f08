import pytest
from robust_sounds import INSTRUMENTS, RATE_HZ, synthesize_instrument_note

from timbrel import Recognizer


@pytest.fixture(scope="session")
def fitted_recognizer():
    pairs = [(name, midi) for name in INSTRUMENTS for midi in range(55, 72, 3)]
    sounds = [synthesize_instrument_note(name, midi, seed=midi) for name, midi in pairs]
    return Recognizer(copies=4).fit(sounds, [name for name, _ in pairs], RATE_HZ)
