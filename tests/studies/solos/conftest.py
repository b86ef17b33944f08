import pytest
from tiny_solos import build_inputs, run_experiments


@pytest.fixture(scope="session")
def inputs(tmp_path_factory):
    """Two sources of three instruments and one of a fourth, with single notes of the three."""
    instruments = ["flute", "violin", "guitar"]
    solos = [f"{collection}-{name}" for collection in "ab" for name in instruments] + ["b-oboe"]
    notes = [f"{collection}-{name}" for collection in "aazz" for name in instruments]
    return build_inputs(tmp_path_factory.mktemp("solos"), solos, 6, notes)


@pytest.fixture(scope="session")
def tables(tmp_path_factory, inputs):
    return run_experiments(tmp_path_factory.mktemp("tables"), inputs)
